import FoundationEssentials

/// The server's URL as its clients write it. With a request's target it gives `@target-uri`.
package struct PublicURL: Sendable {
    let whole: RequestTarget
    /// The origin and the path that a proxy strips, with no final slash.
    private let root: String

    package init(_ url: URL) throws(AttestationSetupError) {
        let target: RequestTarget
        do { target = try RequestTarget(url) } catch { throw AttestationSetupError("publicURL: \(error)") }
        guard !url.absoluteString.contains(where: { $0 == "?" || $0 == "#" }) else {
            throw AttestationSetupError("publicURL has a query or a fragment; remove it")
        }
        whole = target
        root = target.text.hasSuffix("/") ? String(target.text.dropLast()) : target.text
    }

    /// A path follows the public URL. An absolute-form target is the whole URI (RFC 9112 §3.3), so it must lie under it.
    package func targetURI(for target: String) throws(AttestationFailure) -> String {
        guard target.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F && $0 != UInt8(ascii: "#") }) else {
            throw AttestationFailure(
                .malformed, "the target holds a space, a #, a control character or Unicode; pass it on undecoded")
        }
        if target.utf8.first == UInt8(ascii: "/") { return root + target }
        guard let given = try? RequestTarget(target) else {
            throw AttestationFailure(.malformed, "the target is neither a path nor a URL; start it with a slash")
        }
        guard given.origin == whole.origin, (given.text.prefix { $0 != "?" } + "/").hasPrefix(root + "/") else {
            throw AttestationFailure(.malformed, "the target is not under \(root); send the request there")
        }
        return given.text
    }
}
