import CPinlatchOpenSSL
import FoundationEssentials

extension ProcessInfo {
    /// The environment, or none in a program that is set-user-ID or has file capabilities: whoever starts such a program
    /// must not choose its roots, its proxy or its state folder.
    package static var trustedEnvironment: [String: String] { OPENSSL_issetugid() == 0 ? processInfo.environment : [:] }
}
