import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

/// Requests each URL, for `pinlatch fetch` and `pinlatch-device request`.
package struct Fetch {
    package static let options: [Option] = [
        .policy, .method, .header, .data, .output, .resume, .sha256, .include, .fail, .compressed, .maxTime, .roots,
        .at, .resolve,
        .proxy, .state, .noUpdates, .json,
    ]

    private let arguments: Arguments
    private let console: Console
    private let progress: ProgressBar
    private let middleware: [any PinnedMiddleware]

    package init(_ arguments: Arguments, _ console: Console, middleware: [any PinnedMiddleware] = []) {
        self.arguments = arguments
        self.console = console
        self.middleware = middleware
        progress = ProgressBar(on: console.errors)
    }

    package func run() async throws -> ExitStatus {
        let urls: [URL] = try arguments.operands.map { try URLArgument($0).url }
        let files: [OutputFile?] = try outputFiles(count: urls.count)
        try checkDownloadOptions(for: files)
        let template = try RequestOptions(arguments)
        let client: PinnedClient = try await arguments.client(reportingOn: console, middleware: middleware)
        StopSignal.beforeDying { [progress] in
            for file in files { file?.abandon() }
            progress.erase()
        }

        var status: ExitStatus = .success
        var results: [JSON] = []
        for (url, file) in zip(urls, files) {
            var fields: [String: JSON] = ["url": .string(url.absoluteString)]
            do {
                try await fetch(template.request(to: url), with: client, to: file, fields: &fields)
            } catch let error as any StatusError {
                status = status.combined(with: console.report(error))
                fields.merge(Self.fields(of: error)) { $1 }
            }
            results.append(.object(fields))
        }
        if arguments.has(.json) { console.output.line(try JSON.oneOrMany(results).text()) }
        await client.waitForReports(timeLimit: .seconds(5))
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

    private func fetch(
        _ request: PinnedRequest, with client: PinnedClient, to file: OutputFile?, fields: inout [String: JSON]
    ) async throws {
        if let file, isDownload {
            return try await fields.merge(download(request, with: client, to: file).fields) { $1 }
        }
        let embedsBody: Bool = arguments.has(.json) && file == nil
        // Only a collected body is decoded.
        let whole: PinnedResponse? = embedsBody || arguments.has(.compressed) ? try await client.send(request) : nil
        let response: StreamedResponse =
            if let whole { whole.map { ResponseBody($0) } } else { try await client.stream(request) }
        fields.merge(response.fields) { $1 }
        if embedsBody, let whole { fields.merge(whole.bodyField) { $1 } }
        if let file, !Self.isTheFile(response, askedBy: request) {
            let fault = "the server answered \(response.status), so \(file.path.printable) was left as it is"
            throw CommandFailure("failed (http-status): \(fault)", status: .network)
        }
        if let file {
            do { try ContentRange.checkReplacing(file.path, with: response, mend: "use \(Option.resume)") } catch {
                throw CommandFailure("\(error)")
            }
        }
        if arguments.has(.fail), response.status >= 400 {
            throw CommandFailure("failed (http-status): the server answered \(response.status)", status: .network)
        }
        if whole == nil, request.method != .head, request.headers["Accept-Encoding"] == nil,
            let coding = response.headers["Content-Encoding"], coding.lowercased() != "identity"
        {
            console.note("warning: the body is encoded as \(coding.printable); \(Option.compressed) decodes it")
        }
        let head: Data = arguments.has(.include) ? Data(response.head.utf8) : Data()
        if let file {
            try await save(head, response, to: file, showsProgress: whole == nil && file.isRegular)
        } else if !embedsBody {
            try await show(head, response.body)
        }
    }

    private var isDownload: Bool { arguments.has(.resume) || arguments.has(.sha256) }

    private func checkDownloadOptions(for files: [OutputFile?]) throws {
        guard isDownload else { return }
        guard files.allSatisfy({ $0?.isRegular == true }), !arguments.has(.include), !arguments.has(.compressed) else {
            throw CommandFailure(
                "\(Option.resume) and \(Option.sha256) need \(Option.output) with a regular file, and neither \(Option.include) nor \(Option.compressed)"
            )
        }
        guard files.count == 1 || !arguments.has(.sha256) else {
            throw CommandFailure("\(Option.sha256) is for one URL")
        }
    }

    /// A signal leaves the part where it is, for `--continue`.
    private func download(_ request: PinnedRequest, with client: PinnedClient, to file: OutputFile) async throws
        -> ReceivedResponse<URL>
    {
        var request: PinnedRequest = request
        request.onProgress = { [progress] in progress.show($0.received, of: $0.expectedToReceive) }
        defer { progress.erase() }
        return try await client.download(
            request, to: .file(file.path), resuming: arguments.has(.resume), sha256: arguments.value(.sha256) { $0 })
    }

    /// An error page, a part that nobody asked for, or "no content" for a GET must not replace a good file.
    private static func isTheFile(_ response: StreamedResponse, askedBy request: PinnedRequest) -> Bool {
        switch response.status {
        case 204, 205: request.method != .get
        case 206: request.headers["Range"] != nil
        case let status: (200..<300).contains(status)
        }
    }

    private func save(_ head: Data, _ response: StreamedResponse, to file: OutputFile, showsProgress: Bool) async throws
    {
        let total: Int64? = response.headers["Content-Length"].flatMap { Int64($0) }
        defer { progress.erase() }
        try await file.write { write in
            try await write(head)
            var count: Int64 = 0
            for try await chunk in response.body {
                try await write(chunk)
                count += Int64(chunk.count)
                if showsProgress { progress.show(count, of: total) }
            }
        }
    }

    private func show(_ head: Data, _ body: ResponseBody) async throws {
        let output: ConsoleStream = console.output
        var text = TerminalText()
        output.write(head)
        defer { output.write(text.rest) }
        for try await chunk in body {
            output.write(output.isTerminal ? text.escape(chunk) : chunk)
            // A body may have no end, so the transfer stops when its reader has gone.
            if output.isBroken { return }
        }
    }

    private static func fields(of error: any StatusError) -> [String: JSON] {
        if let refusal = error as? Refusal { return refusal.fields }
        let code: String =
            (error as? any CodedError)?.codeName ?? (error.exitStatus == .network ? "http-status" : "output")
        return ["verdict": .string("failed"), "code": .string(code), "reason": .string("\(error)")]
    }
}

extension Option {
    fileprivate static let output: Option = .init(
        "--output", "-o", value: "FILE", help: "Write the response to a file, one for each URL"
    ).repeating()
    fileprivate static let resume: Option = .init(
        "--continue", help: "Keep what has come beside the file if this fails, and go on from there")
    fileprivate static let sha256: Option = .init(
        "--sha256", value: "HEX", help: "Write the file only if it has this hash")
    fileprivate static let include: Option = .init(
        "--include", "--show-headers", "-i", help: "Print the status line and headers too")
    fileprivate static let fail: Option = .init("--fail", "-f", help: "Treat a status of 400 or more as a failure")
    fileprivate static let compressed: Option = .init(
        "--compressed", help: "Ask for a compressed body, and decode up to 64 MiB of it")
}
