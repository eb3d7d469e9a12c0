import PinlatchPolicy

/// The origins that a list in the form of `no_proxy` keeps from a proxy. No name is looked up to match an address.
struct ProxyBypass: Sendable {
    private enum Hosts {
        case all
        case range(AddressRange)
        /// An address, or a name with its subdomains.
        case within(HostName)
        case below(HostName)
    }

    private let entries: [(hosts: Hosts, port: Int?)]

    /// Other programs share the variable and have forms of their own, so an entry that can't be read matches nothing.
    init(_ list: String) {
        entries = list.split { $0 == "," || $0.isWhitespace }.compactMap { entry in
            let (text, port) = entry.splittingPort
            return Self.hosts(text).map { ($0, port) }
        }
    }

    func covers(_ origin: Origin) -> Bool {
        entries.contains { hosts, port in
            guard port ?? origin.port == origin.port else { return false }
            return switch hosts {
            case .all: true
            case .range(let range): range.contains(origin.host)
            case .within(let domain): origin.host.isWithin(domain)
            case .below(let domain): origin.host != domain && origin.host.isWithin(domain)
            }
        }
    }

    private static func hosts(_ text: Substring) -> Hosts? {
        if text == "*" { return .all }
        if let range = AddressRange(String(text)) { return .range(range) }
        if text.hasPrefix("*.") { return (try? HostName(String(text.dropFirst(2)))).map(Hosts.below) }
        return (try? HostName(String(text.dropFirst(text.hasPrefix(".") ? 1 : 0)))).map(Hosts.within)
    }
}

extension Substring {
    /// The parts of `host:port`. An IPv6 address has a port only after brackets.
    var splittingPort: (host: Substring, port: Int?) {
        guard let colon = lastIndex(of: ":"), let port = Int(self[colon...].dropFirst()) else { return (self, nil) }
        let host = self[..<colon]
        return host.hasSuffix("]") || !host.contains(":") ? (host, port) : (self, nil)
    }
}
