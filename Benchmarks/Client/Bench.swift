import FoundationEssentials
import Glibc
import Pinlatch

/// Pinlatch's side of the benchmark. Each mode prints its measurements on one line.
@main
struct Bench {
    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    static func main() async throws {
        let words: [String] = Array(CommandLine.arguments.dropFirst())
        if words.count == 3, words[0] == "policy", let domains = Int(words[2]) {
            return try PolicyScale(file: URL(filePath: words[1]), domains: domains).run()
        }
        guard words.count == 7, let url = URL(string: words[1]), let tasks = Int(words[3]), let each = Int(words[4]),
            let size = Int(words[5]), let warm = Int(words[6])
        else {
            throw Failure(
                description:
                    "usage: Bench WORK URL POLICY TASKS EACH SIZE WARM, or policy FILE COUNT")
        }

        var configuration = ClientConfiguration()
        configuration.allowsHTTP2 = words[0] == "h2"
        let policy = try TransportPolicy(contentsOf: URL(filePath: words[2]))
        let load = Load(
            client: try PinnedClient(policy: policy, configuration: configuration), url: url, size: size)
        try await load.request(tasks: warm, each: 1, on: nil)
        let streams = StreamLoad(client: load.client, url: url, size: size)
        let cpu: Duration = cpuTime()
        let time: Duration = try await ContinuousClock().measure {
            switch words[0] {
            case "download": try await load.download()
            case "receive", "slow": try await streams.receive(pausing: words[0] == "slow")
            case "send": try await streams.send()
            case "idle": try await streams.idle()
            case "autobahn": try await streams.autobahn()
            default:
                try await load.request(
                    tasks: tasks, each: each, on: words[0] == "executor" ? load.client.taskExecutor : nil)
            }
        }
        print(time / .seconds(1), (cpuTime() - cpu) / .seconds(1))
    }

    /// The time that all threads have run, in the kernel too.
    private static func cpuTime() -> Duration {
        var time = timespec()
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
        return Duration.seconds(time.tv_sec) + Duration.nanoseconds(time.tv_nsec)
    }
}
