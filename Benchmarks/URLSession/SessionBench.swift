import PinlatchOpenSSL
import PinlatchTestOpenSSL
import PinlatchURLSession

/// URLSession's side of the benchmark: under the policy, or with `-` for one, with none. It prints as `Bench` does.
@main
struct SessionBench {
    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    static func main() async throws {
        let words: [String] = Array(CommandLine.arguments.dropFirst())
        guard words.count == 7, let url = URL(string: words[1]), let tasks = Int(words[3]), let each = Int(words[4]),
            let size = Int(words[5]), let warm = Int(words[6]),
            let root = ProcessInfo.processInfo.environment["BENCH_ROOT"]
        else {
            throw Failure(description: "usage: BENCH_ROOT=FILE SessionBench MODE URL POLICY|- TASKS EACH SIZE WARM")
        }

        if words[2] == "-" {
            // URLSession has no setting for its roots.
            try ProcessTrust.add(ParsedCertificate(der: X509Certificate(contentsOf: URL(filePath: root)).der))
        } else {
            try URLSession.enforce(TransportPolicy(contentsOf: URL(filePath: words[2])))
        }
        let configuration: URLSessionConfiguration = .ephemeral
        configuration.urlCache = nil
        let session = URLSession(configuration: configuration)
        try await request(url, in: session, tasks: warm, each: 1, size: size)
        let cpu: clock_t = clock()
        let time: Duration = try await ContinuousClock().measure {
            try await request(url, in: session, tasks: tasks, each: each, size: size)
        }
        print(time / .seconds(1), Double(clock() - cpu) / 1e6)
    }

    private static func request(_ url: URL, in session: URLSession, tasks: Int, each: Int, size: Int) async throws {
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<tasks {
                group.addTask {
                    for _ in 0..<each {
                        let count: Int = try await session.data(from: url).0.count
                        guard count == size else { throw Failure(description: "\(count) bytes") }
                    }
                }
            }
        }
    }
}
