import Foundation
import PinlatchAttest
import PinlatchTestSupport
import Testing

@Suite(.enabled(if: Locations.usesCorpora)) struct VerifyAttestationTests {
    private let folder: ScratchFolder

    init() throws { folder = try ScratchFolder() }

    @Test func aRealAttestationIsReportedFromBinaryOrBase64() async throws {
        let sample: AppAttestSample = try sample("macos-27-attestation")
        let key = try DevicePublicKey(x963Representation: #require(sample.expected.publicKey))
        let report: String = """
            accepted
            key ID: \(sample.keyId)
            platform: macosx
            OS version: 27.0
            validation category: 3 (development)
            receipt made: 2026-09-21T01:47:03Z
            receipt expires: 2026-12-20T01:47:03Z
            \(key.pemRepresentation)
            """
        for contents in [sample.object, sample.object.base64EncodedData(options: .lineLength76Characters) + [10]] {
            let outcome: Program.Outcome = try await run(sample, contents: contents)
            #expect(
                outcome.status == 0 && outcome.outputData == Data(report.utf8), "\(outcome.output)\(outcome.errors)")
        }
    }

    @Test func theHashMayHaveAnyLength() async throws {
        let sample: AppAttestSample = try sample("apple-guide-2024-attestation")
        #expect(sample.clientDataHash?.count == 21)
        #expect(try await run(sample).status == 0)
    }

    @Test(
        arguments: [
            ("--app-id", "ABCDE12345.com.example.app", 1, "refused (app-id)"),
            ("--key-id", "AAAA", 1, "refused (key-id)"),
            ("--client-data-hash", "AAAA", 1, "refused (nonce)"),
            ("--environment", "production", 1, "refused (environment)"),
            ("--at", nil, 1, "refused (chain)"), ("--at", "2021-01-24", 1, "refused (receipt)"),
            ("--app-id", "com.example.app", 2, "is not an app ID"),
            ("--key-id", "a-b_", 2, "--key-id: this is not base64"),
            ("--client-data-hash", "AA", 2, "not base64"), ("--environment", "sandbox", 2, "development or production"),
            ("--at", "noon", 2, "is not a time"), ("--environment", nil, 2, "needs --environment"),
        ] as [(String, String?, Int, String)])
    func oneWrongOptionIsNamed(option: String, value: String?, status: Int, words: String) async throws {
        let outcome: Program.Outcome = try await run(sample("ios-14.4-attestation"), changing: [option: value])
        #expect(
            outcome.status == status && outcome.errors.contains(words) && outcome.output.isEmpty, "\(outcome.errors)")
    }

    @Test func aBadObjectIsRefusedAndABadFileIsWrongUsage() async throws {
        let sample: AppAttestSample = try sample("ios-14.4-attestation")
        #expect(try await run(sample).status == 0)
        for contents in [Data(), sample.object.dropLast()] {
            let outcome: Program.Outcome = try await run(sample, contents: contents)
            #expect(outcome.status == 1 && outcome.errors.contains("refused (malformed): the CBOR is cut short"))
        }
        let huge: Program.Outcome = try await run(sample, contents: Data(count: 2 << 20))
        #expect(huge.status == 2 && huge.errors.contains("limit of 1 MiB"))
    }

    private func sample(_ id: String) throws -> AppAttestSample {
        try #require(AppAttestSample.all().first { $0.id == id })
    }

    /// An option that is changed to nil is left out.
    private func run(_ sample: AppAttestSample, contents: Data? = nil, changing changes: [String: String?] = [:])
        async throws -> Program.Outcome
    {
        let recorded: [String: String?] = [
            "--app-id": sample.appID, "--key-id": sample.keyId, "--environment": sample.environment,
            "--client-data-hash": sample.clientDataHash?.base64EncodedString(),
            "--at": sample.timestamp?.formatted(.iso8601),
        ]
        let options: [String] = recorded.merging(changes) { $1 }.compactMapValues { $0 }.flatMap { [$0.key, $0.value] }
        try folder.write("object", contents ?? sample.object)
        return try await Program.at(DeviceBench.binary).run(["verify-attestation", "object"] + options, in: folder.url)
    }
}
