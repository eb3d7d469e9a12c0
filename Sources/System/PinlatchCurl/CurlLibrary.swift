import CPinlatchCurl
import PinlatchOpenSSL

/// The libcurl that the process has loaded.
package enum CurlLibrary {
    /// Starts libcurl once, and says why it can't be used, if it can't.
    package static let fault: String? = {
        guard pinlatch_global_init() == CURLE_OK, let info = curl_version_info(CURLVERSION_FIRST)?.pointee else {
            return "libcurl failed to start"
        }
        return fault(
            version: Int(info.version_num), backend: info.ssl_version.map { String(cString: $0) } ?? "no TLS",
            openSSL: ClientContext.libraryVersion)
    }()

    /// The contexts that libcurl hands us mean nothing unless it runs on the same OpenSSL.
    package static func fault(version: Int, backend: String, openSSL: String) -> String? {
        guard version >= 0x07_5700 else {
            return "libcurl is \(version >> 16).\(version >> 8 & 0xFF), and Pinlatch needs 7.87 or later"
        }
        // A build with several TLS libraries puts the idle ones in parentheses.
        guard backend.split(separator: " ").contains("OpenSSL/\(openSSL)") else {
            return "libcurl uses \(backend), but Pinlatch runs on OpenSSL \(openSSL); "
                + "link the libcurl that is built on it (libcurl4-openssl-dev on Debian)"
        }
        return nil
    }
}
