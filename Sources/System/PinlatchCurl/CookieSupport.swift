import CPinlatchCurl
import FoundationEssentials
import Glibc

/// The public suffix list, from libpsl.
///
/// Most builds of libcurl have loaded that library already, and it has a list built in. It is found at run time so that
/// a machine without it can still build and run. `@unchecked Sendable`: the list is only read, and is never freed.
package struct PublicSuffixes: @unchecked Sendable {
    private typealias Load = @convention(c) (UnsafePointer<CChar>?) -> OpaquePointer?
    private typealias Contains = @convention(c) (OpaquePointer, UnsafePointer<CChar>) -> Int32
    private typealias Accepts = @convention(c) (OpaquePointer, UnsafePointer<CChar>, UnsafePointer<CChar>) -> Int32

    /// The newer of the library's own list and the machine's. Nil if there is neither.
    package static let system: PublicSuffixes? = .init()

    private let list: OpaquePointer
    private let contains: Contains
    private let accepts: Accepts

    private init?() {
        guard let library = dlopen("libpsl.so.5", RTLD_NOW), let load = dlsym(library, "psl_latest"),
            let contains = dlsym(library, "psl_is_public_suffix"),
            let accepts = dlsym(library, "psl_is_cookie_domain_acceptable"),
            let list = unsafeBitCast(load, to: Load.self)(nil)
        else { return nil }
        self.list = list
        self.contains = unsafeBitCast(contains, to: Contains.self)
        self.accepts = unsafeBitCast(accepts, to: Accepts.self)
    }

    /// Whether `domain`, which is `host` or a parent of it, lies below the host's public suffix. Both are in lower case.
    package func allows(_ host: String, toShareWith domain: String) -> Bool {
        contains(list, domain) == 0 && accepts(list, host, domain) != 0
    }
}

extension Date {
    /// Reads a cookie's `Expires`, in any of the many forms that servers write.
    package init?(cookieDate text: String) {
        // libcurl reads the year 70 as 2070, but it is 1970 (RFC 6265 §5.1.1), and servers delete cookies with it.
        let seconds = curl_getdate(text.replacing("-70 ", with: "-1970 ").replacing(" 70 ", with: " 1970 "), nil)
        guard seconds != -1 else { return nil }
        self.init(timeIntervalSince1970: TimeInterval(seconds))
    }
}
