import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// Files as other tools write them.
struct OrdinaryFileTests {
    let scratch: ScratchFolder
    let root: TestAuthority
    let issuer: TestAuthority
    let leaf: TestIdentity

    init() throws {
        (scratch, root) = (try ScratchFolder(), try TestAuthority(name: "Root"))
        issuer = try root.intermediate(name: "Issuer")
        leaf = try issuer.issue(for: "a.test")
        try scratch.write("root", root.certificate.pem)
        try scratch.write("issuer", issuer.certificate.pem)
        try scratch.write("leaf", leaf.certificate.pem + leaf.key.pem)
    }

    private func openssl(_ words: String) async throws -> Data {
        try await Program.openssl.output(words.split(separator: " ").map(String.init), in: scratch.url)
    }

    @Test func pkcs7IsReadWithTheServersOwnFirst() async throws {
        let words = "crl2pkcs7 -nocrl -certfile issuer -certfile leaf"
        let (pem, der) = try await (openssl(words), openssl(words + " -outform der"))
        let windows = Data(String(decoding: pem, as: UTF8.self).replacing("PKCS7", with: "CERTIFICATE").utf8)
        for file in [pem, der, windows] {
            #expect(try X509Certificate.all(in: file) == leaf.chain)
            #expect(try ListedKey.all(in: file).map(\.hash) == leaf.chain.map(\.keyHash))
        }
        #expect(
            #expect(throws: CertificateError.self) { try X509Certificate.all(in: der.dropLast()) }?.description
                .contains("cut") == true)
    }

    @Test func anOutlineCannotBeMadeToHideAChange() throws {
        func outline(_ security: String) throws -> PolicyOutline {
            let own = "<key>Serial</key><integer>1</integer>"
            let plist =
                "<dict><key>Pinlatch</key><dict>\(own)</dict><key>NSAppTransportSecurity</key><dict>\(security)</dict></dict>"
            return try PolicyOutline(contentsOf: scratch.write("p.plist", plist), at: Date())
        }
        func exceptions(_ hosts: [(String, Bool)]) throws -> PolicyOutline {
            let entries = hosts.map {
                "<key>\($0)</key><dict><key>NSExceptionAllowsInsecureHTTPLoads</key><\($1)/></dict>"
            }
            return try outline("<key>NSExceptionDomains</key><dict>\(entries.joined())</dict>")
        }
        let hosts = [("a.test", true), ("A.test", false)]
        #expect(try exceptions(hosts).changes(to: exceptions(hosts)).isEmpty)
        #expect(try !exceptions(hosts).changes(to: exceptions(hosts.reversed())).isEmpty)
        #expect(
            try exceptions([]).changes(to: exceptions([("SigningKeys", true)])).contains { $0.contains("signingkeys") })
        #expect(
            try outline("<key>A > B</key><string>C</string>").changes(
                to: outline("<key>A</key><dict><key>B</key><string>C</string></dict>")
            ).count == 2)
    }

    @Test func aRejectedRootsCrossSignIsRejected() async throws {
        let other = try TestAuthority(name: "Other")
        let chain = try leaf.chain + [other.crossSign(root).certificate]
        func evaluate(with block: Data) throws {
            let roots = try TrustRoots(contentsOf: scratch.write("roots", block + other.certificate.pem.utf8))
            try TrustEvaluator(policy: TransportPolicy(), roots: roots).evaluate(chain, for: HostName("a.test"))
        }
        try evaluate(with: Data())
        let rejection = try await openssl("x509 -trustout -in root -addreject serverAuth")
        #expect(
            #expect(throws: Refusal.self) { try evaluate(with: rejection) }?.reason.contains("settings reject") == true)
    }

    @Test(arguments: [
        ("root -addtrust serverAuth", true), ("root", true), ("root -addreject emailProtection", true),
        ("root -addreject serverAuth", false), ("root -addtrust emailProtection", false),
        ("root -addreject anyExtendedKeyUsage", false), ("issuer -addreject serverAuth", false),
    ])
    func aTrustedCertificatesRejectionIsHonoured(settings: String, isTrusted: Bool) async throws {
        let block = try await openssl("x509 -trustout -in " + settings)
        let others = try TestAuthority().certificate.pem + (isTrusted ? "" : root.certificate.pem)
        let file = try scratch.write("roots", block + others.utf8)
        for roots in [try TrustRoots(contentsOf: file), TrustRoots(environment: ["SSL_CERT_FILE": file.path])] {
            let evaluator = TrustEvaluator(policy: TransportPolicy(), roots: roots)
            let host = try HostName("a.test")
            do throws(Refusal) {
                try evaluator.evaluate(leaf.chain, for: host)
                #expect(isTrusted)
            } catch {
                #expect(!isTrusted && error.code == .untrustedChain)
            }
        }
        if settings.hasPrefix("issuer") {
            #expect(
                #expect(throws: CertificateError.self) { try X509Certificate.all(contentsOf: file) }?.description
                    .contains("BlockedKeys") == true)
        } else {
            #expect(try X509Certificate.all(contentsOf: file).contains(root.certificate) == isTrusted)
        }
    }

    @Test func otherContainersAreNamedWithTheirConversion() async throws {
        let stores = [
            (Data([0xFE, 0xED, 0xFE, 0xED, 0, 0, 0, 2]), "JKS"), (Data([0xCE, 0xCE, 0xCE, 0xCE, 0, 0, 0, 2]), "JCEKS"),
            (Data([0, 0, 0, 2, 0, 0, 0, 20, 7]), "Bouncy Castle"),
            (try await openssl("pkcs12 -export -in leaf -passout pass:x"), "openssl pkcs12"),
        ]
        for (file, name) in stores {
            #expect(
                #expect(throws: CertificateError.self) { try X509Certificate.all(in: file) }?.description.contains(name)
                    == true)
            #expect(
                #expect(throws: CertificateError.self) { try ListedKey.all(in: file) }?.description.contains(name)
                    == true)
        }
        for (text, isOpenStep) in [("// !$*UTF8*$!\n{ A = { B = YES; }; }", true), (#"{"A": "b=c;"}"#, false)] {
            let error = #expect(throws: PolicyError.self) { try TransportPolicy(plist: Data(text.utf8)) }
            #expect(error?.description.contains("OpenStep") == isOpenStep)
        }
    }

    @Test func trustKitsDictionaryLoadsByItself() throws {
        let pins = "<key>TSKPublicKeyHashes</key><array><string>\(leaf.key.hash.base64)</string></array>"
        let own =
            "<key>TSKSwizzleNetworkDelegates</key><true/><key>TSKPinnedDomains</key><dict><key>a.test</key><dict>\(pins)</dict></dict>"
        #expect(try TransportPolicy(plist: Data("<dict>\(own)</dict>".utf8)).rules(for: HostName("a.test")).isPinned)
        #expect(throws: PolicyError.self) {
            try TransportPolicy(plist: Data("<dict>\(own)<key>CFBundleName</key><true/></dict>".utf8))
        }
    }

    @Test func androidsSourceSetsAndValuesAreFollowed() throws {
        let config = """
            <network-security-config><domain-config cleartextTrafficPermitted="@bool/plain"><domain>@string/host</domain>
            <trust-anchors><certificates src="@raw/ca"/></trust-anchors></domain-config></network-security-config>
            """
        let (main, debug) = (
            try scratch.write("src/main/res/xml/c.xml", config), try scratch.write("src/debug/res/xml/d.xml", config)
        )
        try scratch.write("src/main/res/raw/ca.pem", root.certificate.pem)
        try scratch.write(
            "src/main/res/values/v.xml",
            """
            <resources><string name="about">a <b>host</b>&nbsp;&amp; more</string><bool name="plain">false</bool>
            <string name="host">@string/real</string><item type="string" name="real">"a.test"</item></resources>
            """)
        try scratch.write("src/debug/res/values/v.xml", #"<resources><bool name="plain">true</bool></resources>"#)
        func rules(_ file: URL, variant: String? = nil) throws -> (Bool, X509Certificate?) {
            let rules = try AndroidImport(contentsOf: file, variant: variant).policy.rules(for: HostName("a.test"))
            return (rules.allowsCleartext, rules.anchors?.anchors.first?.certificate)
        }
        #expect(try rules(main) == (false, root.certificate) && rules(debug) == (true, root.certificate))

        try scratch.write("src/free/res/raw/ca.der", issuer.certificate.der)
        try scratch.write("src/paid/java/A.java", "")
        #expect(
            #expect(throws: PolicyError.self) { try rules(main) }?.description.contains("--variant freeRelease") == true
        )
        #expect(try rules(main, variant: "freeRelease") == (false, issuer.certificate))
        #expect(try rules(main, variant: "paidDebug") == (true, root.certificate))
        for wrong in ["fre", "freRelease"] { #expect(throws: PolicyError.self) { try rules(main, variant: wrong) } }
        try scratch.write("src/latest/res/raw/ca.der", issuer.certificate.der)
        #expect(try rules(main, variant: "latestRelease") == (false, issuer.certificate))
        let staging = try scratch.write("src/staging/res/xml/s.xml", config)
        try scratch.write("src/release/res/raw/ca.der", issuer.certificate.der)
        #expect(
            #expect(throws: PolicyError.self) { try rules(staging) }?.description.contains("differs in release") == true
        )
        #expect(try rules(staging, variant: "staging") == (false, root.certificate))
        try scratch.write("src/paid/res/xml/c.xml", config)
        #expect(#expect(throws: PolicyError.self) { try rules(main) }?.description.contains("some builds use") == true)
        #expect(
            #expect(throws: PolicyError.self) { try rules(main, variant: "paidRelease") }?.description.contains(
                "in its place") == true)
    }
}
