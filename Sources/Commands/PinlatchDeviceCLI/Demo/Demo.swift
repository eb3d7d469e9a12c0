import Foundation
import PinlatchAttest
import PinlatchCommandLine

/// `pinlatch-device demo`.
struct Demo {
    static let command: Command = .init(
        "demo", summary: "On loopback: enrol a device, sign a request, and see a replay and a changed body refused",
        options: [tpm, .ownerPassword, .endorsementPassword], example: "pinlatch-device demo", action: run)

    private static let tpm: Option = .init(
        "--tpm", value: "TCTI", help: "Enrol this TPM in place of a fake Apple device")

    let device: any DemoDevice
    let server: DemoServer
    let client: PinnedClient
    let console: Console

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let device: any DemoDevice =
            arguments.has(tpm) ? try await DemoTPM(arguments.device()) : try await DemoAppleDevice()
        let server = try DemoServer(trusting: device.configuration)
        defer { server.stop() }
        console.output.line("The device is \(device.summary).")
        console.output.line("The server is \(try server.url("/")), on loopback, and its key is pinned.\n")
        try await Demo(device: device, server: server, client: server.pinnedClient(), console: console).play()
        return .success
    }

    private func play() async throws {
        let challenge: Data = try await show("Ask for a challenge", post("/challenge", device.introduction))
        let answer = Enrol.Answer(
            attestation: try await device.attest(challenge: challenge, server: server.url("/")), challenge: challenge)
        try await show("Enrol the key", post("/enrol", JSONEncoder().encode(answer)))

        let order = Data(#"{"to":"bob","amount":10}"#.utf8)
        var copy: PinnedRequest = try post("/pay", order)
        try await show("Send a signed request", device.post(order, to: copy.url, on: server))
        copy.headers = server.lastSignature
        try await show("Send it again", copy, refusedAt: device.replayStep)
        copy.body = .data(Data(#"{"to":"eve","amount":9000}"#.utf8))
        try await show("Send it with another body", copy, refusedAt: .contentDigest)
    }

    private func post(_ path: String, _ body: Data?) throws -> PinnedRequest {
        PinnedRequest(try server.url(path), method: .post, body: body)
    }

    @discardableResult
    private func show(_ title: String, _ request: PinnedRequest, refusedAt step: AttestationFailure.Step? = nil)
        async throws -> Data
    {
        try show(title, await client.send(request), refusedAt: step)
    }

    /// Prints the server's answer, and throws unless it is the one that is due.
    @discardableResult
    private func show(_ title: String, _ response: PinnedResponse, refusedAt step: AttestationFailure.Step? = nil)
        throws -> Data
    {
        let isText: Bool = response.headers["Content-Type"] == DemoServer.textType
        let answer: String = isText ? String(decoding: response.body, as: UTF8.self) : "\(response.body.count) bytes"
        console.output.line(console.output.styled(title, .heading) + "\n  \(response.status) \(answer)")
        guard response.status == (step == nil ? 200 : 401), response.headers[DemoServer.stepHeader] == step?.rawValue
        else { throw CommandFailure("the demo failed: that answer is not the one that was due", status: .refused) }
        return response.body
    }
}
