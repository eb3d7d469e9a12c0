import Pinlatch
import PinlatchCommandLine

/// The value of `--resolve`.
package struct ResolveArgument {
    package let host: HostName
    package let port: Int
    package let address: HostName
    let override: AddressOverride

    package init(_ text: String) throws {
        let parts: [String] = text.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
            .map(String.init)
        guard parts.count == 3, let number = Int(parts[1]) else {
            throw CommandFailure("write HOST:PORT:ADDRESS, as in api.example.com:443:192.0.2.1")
        }
        override = try AddressOverride(host: parts[0], port: number, address: parts[2])
        (host, port, address) = (try HostName(parts[0]), number, try HostName(parts[2]))
    }
}
