import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// What the machine's `openssl.cnf`, or the system crypto policy that it includes, lets a client offer.
///
/// It is read from a context of our own: libcurl has replaced the versions and suites of the one that it hands over.
struct MachineSettings: Sendable {
    /// OpenSSL reads its configuration once for a process.
    static let current: Result<MachineSettings, OpenSSLError> = .init { () throws(OpenSSLError) in
        try MachineSettings()
    }

    /// As on the wire.
    let versions: Set<Int>
    /// For all versions, by OpenSSL's names.
    let suites: Set<String>
    let securityLevel: Int32
    /// Whether the configuration names the level. The one that OpenSSL is built with says nothing of the owner's wishes.
    let isLevelChosen: Bool
    /// As on the wire.
    let groups: Set<Int>
    /// As on the wire.
    let signatures: Set<Int>

    private init() throws(OpenSSLError) {
        let context = try require(SSL_CTX_new(TLS_client_method()), "read this machine's OpenSSL configuration")
        defer { SSL_CTX_free(context) }
        versions = Set(
            (TLS1_VERSION...TLS1_3_VERSION).filter { pinlatch_client_allows_version(context, $0) != 0 }.map { Int($0) })
        suites = Set(suiteNames(of: context))
        securityLevel = SSL_CTX_get_security_level(context)
        isLevelChosen = securityLevel > 2 || Self.configuredCipherString()?.contains("@SECLEVEL") == true

        // OpenSSL has no getter for the two lists, but writes them into a hello. Nothing else may thin them out.
        pinlatch_client_set_options(context)
        SSL_CTX_set_security_level(context, 0)
        try check(SSL_CTX_set_cipher_list(context, "ALL"), "read this machine's OpenSSL configuration")
        // Only the newer hello can name the hybrid, but its key share may take milliseconds, and it can't be written
        // with no group that TLS 1.3 can use.
        let newer: Data? = Self.hasHybrid(in: context) ? Self.hello(of: context, upTo: TLS1_3_VERSION) : nil
        let hello: Data? = newer ?? Self.hello(of: context, upTo: TLS1_2_VERSION)
        guard let hello else { throw OpenSSLError("start a handshake under this machine's OpenSSL configuration") }
        groups = (try? Self.codes(ofExtension: TLSEXT_TYPE_supported_groups, in: hello)) ?? []
        signatures = (try? Self.codes(ofExtension: TLSEXT_TYPE_signature_algorithms, in: hello)) ?? []
    }

    private static func configuredCipherString() -> String? {
        discardingErrors { () -> String? in
            guard let path = CONF_get1_default_config_file() else { return nil }
            defer { CRYPTO_free(path, nil, 0) }
            guard let file = NCONF_new(nil) else { return nil }
            defer { NCONF_free(file) }
            var line = 0
            guard NCONF_load(file, path, &line) == 1 else { return nil }
            // Each key names the section that holds the next.
            let keys: [String] = ["openssl_conf", "ssl_conf", "system_default", "CipherString"]
            return keys.reduce("default") { (section: String?, key: String) in
                section.flatMap { NCONF_get_string(file, $0, key) }.map { String(cString: $0) }
            }
        }
    }

    /// Whether this OpenSSL has the group, whatever the configuration says.
    private static func hasHybrid(in context: OpaquePointer) -> Bool {
        discardingErrors { () -> Bool in
            guard let trial = SSL_new(context) else { return false }
            defer { SSL_free(trial) }
            return pinlatch_client_try_groups(trial, HandshakeOffer.hybridGroup.name) == 1
        }
    }

    /// The record with a ClientHello, written to memory.
    private static func hello(of context: OpaquePointer, upTo version: Int32) -> Data? {
        discardingErrors { () -> Data? in
            guard pinlatch_client_set_versions(context, TLS1_2_VERSION, version) == 1,
                let output = try? MemoryBuffer(), let connection = SSL_new(context)
            else { return nil }
            defer { SSL_free(connection) }
            BIO_up_ref(output.pointer)
            SSL_set_bio(connection, BIO_new(BIO_s_mem()), output.pointer)
            _ = SSL_connect(connection)
            let record = output.data
            return record.first == UInt8(SSL3_RT_HANDSHAKE) ? record : nil
        }
    }

    /// The list of two-byte codes in one of a hello's extensions (RFC 8446 §4.1.2).
    private static func codes(ofExtension type: Int32, in hello: Data) throws(MalformedBytes) -> Set<Int> {
        var reader = WireReader(hello, of: "the hello")
        // Two headers, the version and the random; then the session, the suites and the compression methods.
        _ = try reader.bytes(5 + 4 + 2 + 32)
        for width in [1, 2, 1] { _ = try reader.sized(width) }
        var extensions = WireReader(try reader.sized(), of: "an extension")
        while try extensions.number(2) != UInt64(type) { _ = try extensions.sized() }
        var list = WireReader(try extensions.sized().dropFirst(2), of: "the list")
        var codes: Set<Int> = []
        while !list.isAtEnd { codes.insert(Int(try list.number(2))) }
        return codes
    }
}

/// The suites of a context, for all versions, by OpenSSL's names.
func suiteNames(of context: OpaquePointer) -> [String] {
    (0..<max(0, pinlatch_client_suite_count(context))).map { String(cString: pinlatch_client_suite_name(context, $0)) }
}
