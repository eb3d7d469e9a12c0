import Foundation
import Pinlatch
import Testing

extension ProxySetting {
    /// The proxy at `address`, with `userInfo` as a URL writes it, named in code or by `https_proxy`.
    static func at(_ address: URL, userInfo: String?, inEnvironment: Bool = false) throws -> Self {
        let text: String = address.absoluteString.replacing("://", with: "://" + (userInfo.map { $0 + "@" } ?? ""))
        return inEnvironment ? Self(environment: ["https_proxy": text]) : .server(try url(text))
    }
}
