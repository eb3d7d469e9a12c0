import CPinlatchOpenSSL

/// What the client offers in a handshake: whatever both the host's rules and the machine's `openssl.cnf` allow.
package struct HandshakeOffer {
    /// The lowest version, as on the wire.
    package let minimumVersion: Int
    /// The highest version. Only a probe lowers it.
    package var maximumVersion: Int = .init(TLS1_3_VERSION)
    package let requiresForwardSecrecy: Bool

    private let requestsStaple: Bool
    private let requestsSCTs: Bool
    /// Whether the versions from the minimum to 1.2, and RSA key exchange, are offered even if the machine rules them out.
    private let overridesVersion: Bool
    private let overridesKeyExchange: Bool

    /// The offer for a request.
    package init(
        minimumVersion: Int, overridesVersion: Bool, requiresForwardSecrecy: Bool, overridesKeyExchange: Bool,
        requestsStaple: Bool, requestsSCTs: Bool
    ) {
        self.minimumVersion = minimumVersion
        self.overridesVersion = overridesVersion
        self.requiresForwardSecrecy = requiresForwardSecrecy
        self.overridesKeyExchange = overridesKeyExchange && !requiresForwardSecrecy
        self.requestsStaple = requestsStaple
        self.requestsSCTs = requestsSCTs
    }

    /// The offer for a probe, which finds what a server would take under an exception.
    package init(minimumVersion: Int, requiresForwardSecrecy: Bool, requestsEvidence: Bool) {
        self.init(
            minimumVersion: minimumVersion, overridesVersion: true, requiresForwardSecrecy: requiresForwardSecrecy,
            overridesKeyExchange: true, requestsStaple: requestsEvidence, requestsSCTs: requestsEvidence)
    }

    /// What the rules allow and the machine takes away, for a refusal to mention.
    package var withheld: (versions: [String], algorithms: [String]) {
        guard let machine = try? MachineSettings.current.get() else { return ([], []) }
        let offered = versions(on: machine)
        let level = securityLevel(on: machine)
        var algorithms = (Self.tls13Suites + olderSuites).filter { !allows(suite: $0, on: machine) }
        algorithms += Self.groups.filter { !machine.groups.contains($0.code) }.map(\.name)
        algorithms += Self.signatures.filter { !machine.signatures.contains($0.code) }.map(\.name)
        if level > 2 { algorithms.append("whatever is below security level \(level)") }
        return (wantedVersions.filter { !offered.contains($0) }.map(Self.name), algorithms)
    }

    /// Whether the rules allow a suite, by its IANA or its OpenSSL name. The machine's settings are not asked.
    package static func allows(suite name: String, requiringForwardSecrecy: Bool) -> Bool {
        let known: [String] =
            tls13Suites + forwardSecretSuites + oldVersionSuites + (requiringForwardSecrecy ? [] : staticRSASuites)
        return known.contains(name) || known.contains(String(cString: OPENSSL_cipher_name(name)))
    }

    func apply(to context: OpaquePointer) throws(OpenSSLError) {
        let machine = try MachineSettings.current.get()
        pinlatch_client_set_options(context)
        SSL_CTX_set_security_level(context, securityLevel(on: machine))
        try setVersionsAndSuites(of: context, on: machine)
        try Self.setGroups(of: context, on: machine)
        try Self.setSignatures(of: context, on: machine)
        if requestsStaple { try ServerFlight.requestStaple(in: context) }
        if requestsSCTs { try ServerFlight.requestSCTs(in: context) }
        SSL_CTX_set_keylog_callback(context, nil)
    }

    // MARK: What both allow

    private var forcesOldTLS: Bool { overridesVersion && minimumVersion < TLS1_2_VERSION }

    private var wantedVersions: [Int] { Array(stride(from: minimumVersion, through: maximumVersion, by: 1)) }

    private var olderSuites: [String] {
        Self.forwardSecretSuites + Self.oldVersionSuites + (requiresForwardSecrecy ? [] : Self.staticRSASuites)
    }

    private func allows(suite: String, on machine: MachineSettings) -> Bool {
        machine.suites.contains(suite) || (forcesOldTLS && Self.oldVersionSuites.contains(suite))
            || (overridesKeyExchange && Self.staticRSASuites.contains(suite))
    }

    /// The versions that are allowed and have a suite. OpenSSL takes only a range, so the highest run is kept.
    private func versions(on machine: MachineSettings) -> [Int] {
        func isUsable(_ version: Int) -> Bool {
            let isTLS13 = version == TLS1_3_VERSION
            let isRuledOutByLevel = version < TLS1_2_VERSION && machine.isLevelChosen && machine.securityLevel > 0
            return ((machine.versions.contains(version) && !isRuledOutByLevel) || (overridesVersion && !isTLS13))
                && (isTLS13 ? Self.tls13Suites : olderSuites).contains { allows(suite: $0, on: machine) }
        }
        return Array(wantedVersions.reversed().drop { !isUsable($0) }.prefix(while: isUsable))
    }

    /// TLS 1.0 and 1.1 sign the handshake with SHA-1, which only level 0 takes, and level 3 rules out RSA key exchange.
    private func securityLevel(on machine: MachineSettings) -> Int32 {
        if machine.securityLevel > 2, !forcesOldTLS, !overridesKeyExchange { return machine.securityLevel }
        return versions(on: machine).contains { $0 < TLS1_2_VERSION } ? 0 : 2
    }

    private func setVersionsAndSuites(of context: OpaquePointer, on machine: MachineSettings) throws(OpenSSLError) {
        let offered = versions(on: machine)
        guard let lowest = offered.min(), let highest = offered.max() else {
            let hasVersion = wantedVersions.contains(where: machine.versions.contains)
            throw hasVersion
                ? Self.nothingInCommon("cipher suite", "CipherString and Ciphersuites")
                : Self.nothingInCommon("version of TLS", "MinProtocol, MaxProtocol and Protocol")
        }
        try check(pinlatch_client_set_versions(context, Int32(lowest), Int32(highest)), "set the TLS versions")
        let newer = Self.tls13Suites.filter { allows(suite: $0, on: machine) }
        try check(SSL_CTX_set_ciphersuites(context, newer.joined(separator: ":")), "set the TLS 1.3 suites")
        guard lowest < TLS1_3_VERSION else { return }
        let older = olderSuites.filter { allows(suite: $0, on: machine) }
        try check(SSL_CTX_set_cipher_list(context, older.joined(separator: ":")), "set the TLS 1.2 suites")
    }

    private static func setGroups(of context: OpaquePointer, on machine: MachineSettings) throws(OpenSSLError) {
        let names = ([hybridGroup] + groups).filter { machine.groups.contains($0.code) }.map(\.name)
        guard !names.isEmpty else { throw nothingInCommon("key exchange group", "Groups") }
        // From OpenSSL 3.5 a star asks for a key share. A second one spares most servers without the hybrid a round trip.
        let shares = names.first == hybridGroup.name ? 2 : 0
        let starred = names.enumerated().map { ($0.offset < shares ? "*" : "") + $0.element }
        let isSet = discardingErrors {
            [starred, names].contains { pinlatch_client_set_groups(context, $0.joined(separator: ":")) == 1 }
        }
        guard isSet else { throw OpenSSLError("set the key exchange groups") }
    }

    /// The client's own signature follows this list too, unless the machine has `ClientSignatureAlgorithms`.
    private static func setSignatures(of context: OpaquePointer, on machine: MachineSettings) throws(OpenSSLError) {
        let names = signatures.filter { machine.signatures.contains($0.code) }.map(\.name)
        guard !names.isEmpty else { throw nothingInCommon("signature algorithm", "SignatureAlgorithms") }
        try check(pinlatch_client_set_signatures(context, names.joined(separator: ":")), "set the signature algorithms")
    }

    private static func nothingInCommon(_ thing: String, _ settings: String) -> OpenSSLError {
        OpenSSLError(
            "start a handshake: the policy and this machine's OpenSSL configuration have no \(thing) in common; "
                + "check \(settings) in openssl.cnf or the system's crypto policy")
    }

    private static func name(of version: Int) -> String { "TLS 1.\(version - Int(TLS1_VERSION))" }

    // MARK: What the rules can allow

    private static let forwardSecretSuites: [String] = [
        "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-CHACHA20-POLY1305",
        "ECDHE-RSA-AES256-GCM-SHA384", "ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-RSA-CHACHA20-POLY1305",
        "ECDHE-ECDSA-AES256-SHA384", "ECDHE-ECDSA-AES128-SHA256", "ECDHE-RSA-AES256-SHA384", "ECDHE-RSA-AES128-SHA256",
    ]

    /// The only forward-secret suites that work below TLS 1.2.
    private static let oldVersionSuites: [String] = [
        "ECDHE-ECDSA-AES256-SHA", "ECDHE-ECDSA-AES128-SHA", "ECDHE-RSA-AES256-SHA", "ECDHE-RSA-AES128-SHA",
    ]

    private static let staticRSASuites: [String] = [
        "AES256-GCM-SHA384", "AES128-GCM-SHA256", "AES256-SHA256", "AES128-SHA256", "AES256-SHA", "AES128-SHA",
    ]

    private static let tls13Suites: [String] = [
        "TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256",
    ]

    /// RFC 8446 §4.2.3.
    private static let signatures: [(name: String, code: Int)] = [
        ("ecdsa_secp256r1_sha256", 0x0403), ("ecdsa_secp384r1_sha384", 0x0503), ("ecdsa_secp521r1_sha512", 0x0603),
        ("ed25519", 0x0807),
        ("rsa_pss_rsae_sha256", 0x0804), ("rsa_pss_rsae_sha384", 0x0805), ("rsa_pss_rsae_sha512", 0x0806),
        ("rsa_pss_pss_sha256", 0x0809), ("rsa_pss_pss_sha384", 0x080A), ("rsa_pss_pss_sha512", 0x080B),
        ("rsa_pkcs1_sha256", 0x0401), ("rsa_pkcs1_sha384", 0x0501), ("rsa_pkcs1_sha512", 0x0601),
    ]

    /// RFC 8446 §4.2.7.
    private static let groups: [(name: String, code: Int)] = [
        ("X25519", 0x001D), ("P-256", 0x0017), ("P-384", 0x0018), ("P-521", 0x0019),
    ]

    /// The post-quantum hybrid, which OpenSSL has from 3.5.
    static let hybridGroup: (name: String, code: Int) = ("X25519MLKEM768", 0x11EC)
}
