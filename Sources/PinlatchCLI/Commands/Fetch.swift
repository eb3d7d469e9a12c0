import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

/// `pinlatch fetch`.
struct Fetch {
    static let command: Command = Command(
        "fetch", summary: "Request each URL under a policy, following redirects", operands: .oneOrMore("URL"),
        options: [
            .policy, .method, .header, .data, .output, .include, .fail, .maxTime, .roots, .at, .resolve, .proxy, .json,
        ],
        example: "pinlatch fetch --policy Info.plist -H 'Accept: application/json' https://api.example.com/status"
    ) { try await Fetch(arguments: $0, console: $1).run() }

    let arguments: Arguments
    let console: Console

    private func run() async throws -> ExitStatus {
        let urls: [URL] = try arguments.operands.map { try URLArgument($0).url }
        let files: [OutputFile?] = try outputFiles(count: urls.count)
        let template: RequestOptions = try RequestOptions(arguments)
        let client: PinnedClient = try PinnedClient(
            policy: arguments.policy(warningOn: console),
            configuration: arguments.clientConfiguration(reportingOn: console))

        var status: ExitStatus = .success
        var results: [JSON] = []
        for (url, file) in zip(urls, files) {
            var fields: [String: JSON] = ["url": .string(url.absoluteString)]
            do {
                let response: PinnedResponse = try await client.send(template.request(to: url))
                if arguments.has(.json) { fields.merge(response.fields(withBody: file == nil)) { $1 } }
                try deliver(response, to: file)
            } catch let error as any StatusError {
                status = status.combined(with: console.report(error))
                fields.merge(Self.fields(of: error)) { $1 }
            }
            results.append(.object(fields))
        }
        if arguments.has(.json) { console.output.line(try JSON.oneOrMany(results).text()) }
        return status
    }

    /// Nil stands for standard output.
    private func outputFiles(count: Int) throws -> [OutputFile?] {
        let files: [OutputFile?] = try arguments.values(.output) { $0 == "-" ? nil : try OutputFile($0) }
        guard files.isEmpty || files.count == count else {
            throw CommandFailure("give \(Option.output) once for each URL, or not at all")
        }
        return files.isEmpty ? Array(repeating: nil, count: count) : files
    }

    private func deliver(_ response: PinnedResponse, to file: OutputFile?) throws {
        if arguments.has(.fail), response.status >= 400 {
            throw CommandFailure("failed (http-status): the server answered \(response.status)", status: .network)
        }
        let head: Data = arguments.has(.include) ? Data(response.head.utf8) : Data()
        if let file { return try file.write(head + response.body) }
        guard !arguments.has(.json) else { return }
        console.output.write(head)
        console.output.write(
            console.output.isTerminal
                ? Data(String(decoding: response.body, as: UTF8.self).printableLines.utf8) : response.body)
    }

    private static func fields(of error: any StatusError) -> [String: JSON] {
        if let refusal = error as? Refusal { return refusal.fields }
        let code: String =
            (error as? NetworkError)?.code.rawValue ?? (error.exitStatus == .network ? "http-status" : "output")
        return ["verdict": .string("failed"), "code": .string(code), "reason": .string("\(error)")]
    }
}

extension Option {
    fileprivate static let output: Option = Option(
        "--output", "-o", value: "FILE", help: "Write the response to a file, one for each URL"
    ).repeating()
    fileprivate static let include: Option = Option(
        "--include", "--show-headers", "-i", help: "Print the status line and headers too")
    fileprivate static let fail: Option = Option("--fail", "-f", help: "Treat a status of 400 or more as a failure")
}

extension PinnedResponse {
    fileprivate var head: String {
        (["HTTP/\(httpVersion) \(status)"] + headers.map { "\($0.name): \($0.value)" } + [""])
            .map { $0.printable + "\r\n" }.joined()
    }

    fileprivate func fields(withBody: Bool) -> [String: JSON] {
        var fields: [String: JSON] = [
            "verdict": .string("accepted"), "code": .string(nil), "finalURL": .string(url.absoluteString),
            "status": .number(status), "httpVersion": .string(httpVersion),
            "headers": .array(headers.map { .object(["name": .string($0.name), "value": .string($0.value)]) }),
        ]
        guard withBody else { return fields }
        let text: String? = String(validating: body, as: UTF8.self)
        fields[text == nil ? "bodyBase64" : "body"] = .string(text ?? body.base64EncodedString())
        return fields
    }
}
