import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting

/// Leaves a client no descriptor, then one, then two and so on, so that each step that needs one fails in turn.
struct DescriptorsTrial {
    private static let rootsFile: String = "roots.pem"

    private let folder: ScratchFolder
    /// In another process, which has descriptors of its own.
    private let server: ChildProcess
    private let url: URL
    private let address: String
    private let policy: TransportPolicy

    init() async throws {
        let folder = try ScratchFolder()
        let program: Program = .at(URL(filePath: "/proc/self/exe").resolvingSymlinksInPath())
        let server = try ChildProcess(program, ["serve"], in: folder.url)
        let words: [Substring] = try await server.wait(for: "its address") {
            server.output.hasSuffix("\n") ? server.output.split(whereSeparator: \.isWhitespace) : nil
        }
        guard words.count == 2, let url = URL(string: String(words[0])) else { throw SoakFailure(server.output) }
        (self.folder, self.server, self.url, address) = (folder, server, url, String(words[1]))
        let roots: [X509Certificate] = try X509Certificate.all(contentsOf: folder.url.appending(path: Self.rootsFile))
        policy = try Site.policy(pinning: roots.map(\.keyHash))
    }

    /// Serves until it is killed, or for a minute if its parent could not do that.
    static func serve() async throws {
        let site = try Site()
        let server = try TestServer(identity: site.identity, address: site.address)
        try Data(site.root.certificate.pem.utf8).write(to: URL(filePath: rootsFile))
        say("\(try server.url(host: Site.host)) \(site.address)")
        try await Task.sleep(for: .seconds(60))
        server.stop()
    }

    func run() async throws {
        var limit = rlimit()
        try require(getrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit) == 0, "getrlimit failed")
        limit.rlim_cur = 128
        try require(setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit) == 0, "setrlimit failed")
        let baseline: Footprint = try await .atRest()
        var outcomes: [String] = []
        for spare in 0...12 {
            outcomes.append(try await attempt(withSpare: spare))
            if outcomes.dropLast().last != outcomes.last { say("  from \(spare) spare: \(outcomes[spare])") }
            // The dropped client's thread must not free descriptors during the next shortage.
            _ = try await baseline.waitForReturn(heapAllowance: 8_000_000)
        }
        for step in ["no client", "no request"] {
            try require(outcomes.contains { $0.hasPrefix(step) }, "no shortage led to \(step)")
        }
        try require(outcomes.last == "answered", "a dozen descriptors were not enough")
        say("descriptors passed")
    }

    /// Makes a client and a request during the shortage, and then a request with the same client after it.
    private func attempt(withSpare spare: Int) async throws -> String {
        // Read when first needed, as the machine's roots are.
        let roots = TrustRoots(environment: ["SSL_CERT_FILE": folder.url.path + "/" + Self.rootsFile])
        let configuration: ClientConfiguration = try Site.configuration(roots: roots, address: address)
        var client: PinnedClient?
        var outcome: String = "answered"
        do {
            let held: [Int32] = Self.takeDescriptors(leaving: spare)
            defer { for descriptor in held { close(descriptor) } }
            client = try PinnedClient(policy: policy, configuration: configuration)
            try require(try await client?.get(url).status == 200, "a wrong status")
        } catch let error as NetworkError where error.code == .unavailable {
            outcome = (client == nil ? "no client: " : "no request: ") + error.reason
        } catch let refusal as Refusal where refusal.code == .untrustedChain {
            try require("\(refusal)".contains(String(cString: strerror(EMFILE))), "no cause is named in: \(refusal)")
            outcome = "refused, naming the roots that could not be read"
        }
        let survivor: PinnedClient = try client ?? PinnedClient(policy: policy, configuration: configuration)
        try require(try await survivor.get(url).status == 200, "no recovery from: \(outcome)")
        return outcome
    }

    private static func takeDescriptors(leaving spare: Int) -> [Int32] {
        var held: [Int32] = []
        while case let descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC), descriptor >= 0 { held.append(descriptor) }
        for descriptor in held.suffix(spare) { close(descriptor) }
        return held.dropLast(spare)
    }
}
