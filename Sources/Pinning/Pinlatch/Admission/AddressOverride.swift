/// Sends a host's connections to a given address, as curl's `--resolve` does.
public struct AddressOverride: Hashable, Sendable {
    private let host: HostName
    private let port: Int?
    private let address: HostName

    /// Makes an override for one port of a host, or with no `port` for all of them.
    public init(host: String, port: Int? = nil, address: String) throws(RequestError) {
        do {
            self.host = try HostName(host)
            self.address = try HostName(address)
        } catch {
            throw RequestError("an address override can't be used: \(error)")
        }
        guard self.address.isIPAddress else { throw RequestError("\(self.address) is not an IP address") }
        guard !self.host.isIPAddress else { throw RequestError("\(self.host) is an address already; override a name") }
        guard (1...65_535).contains(port ?? 1) else { throw RequestError("a port must be from 1 to 65535") }
        self.port = port
    }

    /// The override in libcurl's form, if it applies to this origin.
    func entry(for origin: Origin) -> String? {
        guard origin.host == host, port ?? origin.port == origin.port else { return nil }
        // To libcurl, a leading hyphen removes an entry. A plus before it says only that the entry may age.
        return (host.description.hasPrefix("-") ? "+" : "") + "\(host):\(origin.port):"
            + (address.addressBytes?.count == 16 ? "[\(address)]" : "\(address)")
    }
}
