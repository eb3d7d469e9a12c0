import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

extension Option {
    package static let policy: Option = .init("--policy", value: "FILE", help: "An Info.plist or a policy file")
    package static let roots: Option = .init(
        "--roots", value: "FILE", help: "Trust these roots in place of the system's")
    package static let at: Option = .init("--at", value: "TIME", help: "Judge as at this ISO 8601 time")
    package static let proxy: Option = .init("--proxy", "-x", value: "URL", help: "Use this proxy, or with \"\" none")
    package static let resolve: Option = .init(
        "--resolve", value: "HOST:PORT:ADDRESS", help: "Use this address in place of DNS"
    ).repeating()
}

extension Arguments {
    /// Nil means the real clock.
    package func time(_ option: Option = .at) throws -> Date? {
        try value(option) { text in
            guard let date = Date(iso8601: text) else {
                throw CommandFailure("\(text.printable) is not a time; write 2027-03-01 or 2027-03-01T12:00:00Z")
            }
            return date
        }
    }

    package func roots() throws -> TrustRoots { try value(.roots) { try TrustRoots(contentsOf: .file($0)) } ?? .system }

    /// Each policy, with its warnings printed. With no `--policy`, the defaults.
    package func policies(warningOn console: Console) throws -> [(path: String?, policy: TransportPolicy)] {
        let now: Date = try time() ?? Date()
        let files: [(String, URL)] = try values(.policy) { ($0, try .file($0)) }
        guard !files.isEmpty else { return [(nil, TransportPolicy())] }
        return try files.map { path, url in
            let policy = try TransportPolicy(contentsOf: url, at: now)
            for warning in policy.warnings { console.note(warning.description) }
            return (path, policy)
        }
    }

    /// For a command that takes `--policy` once.
    package func policy(warningOn console: Console) throws -> TransportPolicy {
        try policies(warningOn: console).first?.policy ?? TransportPolicy()
    }

    package func clientConfiguration(reportingOn console: Console) throws -> ClientConfiguration {
        var configuration = ClientConfiguration()
        configuration.roots = try roots()
        configuration.onEvent = { console.note($0) }
        configuration.addressOverrides = try values(.resolve) { try ResolveArgument($0).override }
        configuration.proxy = try value(.proxy, ProxySetting.init(argument:)) ?? .environment
        if let time = try time() { configuration.now = { time } }
        return configuration
    }
}

extension ProxySetting {
    fileprivate init(argument text: String) throws {
        guard !text.isEmpty else {
            self = .direct
            return
        }
        let full: String = text.contains("://") ? text : "http://" + text
        guard let url = URL(string: full, encodingInvalidCharacters: false) else {
            throw CommandFailure("write a URL such as http://proxy.example.com:3128")
        }
        self = .server(url)
    }
}
