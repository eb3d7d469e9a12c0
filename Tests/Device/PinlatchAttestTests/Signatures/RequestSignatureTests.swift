import Foundation
import PinlatchAttest
import PinlatchDeviceOpenSSL
import Testing

struct RequestSignatureTests {
    private typealias Step = AttestationFailure.Step

    @Test func aChangedRequestIsRefusedAtItsStep() async throws {
        let good = try await Message()
        let stranger: DevicePublicKey = try await DeviceKey.generate(in: .software).publicKey
        let otherDigest: String = "sha-256=:\(try Data().sha256().base64EncodedString()):"
        let changes: [(Step?, (inout Message) -> Void)] = [
            (nil, { _ in }), (nil, { $0.headers["X-Unsigned"] = "é" }),
            (.signature, { $0.method = "PUT" }), (.signature, { $0.method = "post" }),
            (.signature, { $0.uri += "&c" }), (.signature, { $0.uri = "https://example.net/a?b" }),
            (.signature, { $0.key = stranger }), (.contentDigest, { $0.body = Data() }),
            (.signature, { ($0.body, $0.headers["Content-Digest"]) = (Data(), otherDigest) }),
            (.contentDigest, { $0.headers["Content-Digest"] = nil }),
            (.contentDigest, { $0.headers["Content-Digest"] = "md5=:AAAA:" }),
            (.contentDigest, { $0.headers.add("Content-Digest", "sha-512=:AAAA:") }),
            (.malformed, { $0.headers.add("Content-Digest", otherDigest) }),
            (.signature, { $0.headers["Content-Type"] = "text/html" }),
            (.signature, { $0.headers["Content-Type"] = nil }),
            (.malformed, { $0.headers["Content-Type"] = "a\n\"b\": c" }),
            (.malformed, { $0.headers["Content-Type"] = String(repeating: "a", count: 64 << 10) }),
            (.unsigned, { $0.headers["Signature"] = nil }), (.unsigned, { $0.headers["Signature-Input"] = "" }),
            (.malformed, { $0.headers["Signature"] = "other=:AAAA:" }),
            (.signature, { $0.headers["Signature"] = "pinlatch=:\(Data(count: 64).base64EncodedString()):" }),
        ]
        for (index, (step, change)) in changes.enumerated() {
            var message: Message = good
            change(&message)
            #expect(message.failure?.step == step, "change \(index)")
        }
    }

    @Test func aChangedSignatureInputIsRefusedAtItsStep() async throws {
        let good = try await Message()
        let many: String = (0..<64).map { ";p\($0)" }.joined()
        let edits: [(old: String, new: String, step: Step, reason: String)] = [
            (#""@method" "#, "", .coverage, "@method"), (#""@target-uri""#, #""@path""#, .coverage, "@target-uri"),
            (#" "content-digest""#, "", .coverage, "content-digest"), (";created=1000", "", .coverage, "created"),
            (#";keyid="k""#, "", .coverage, "keyid"), (#";nonce="n""#, "", .coverage, "nonce"),
            ("=1000", "=1001", .signature, "not this key's"), ("=1000", "=1000;x", .signature, "not this key's"),
            ("ecdsa-p256", "hmac", .signature, "`alg` is hmac"), ("=1000", "=-1", .age, "in seconds"),
            ("=1000", "=999999999999999", .age, "in seconds"), ("=1000", "=1;expires=999999999999999", .age, "expires"),
            ("=1000", "=9999999999999999999", .malformed, "15 digits"), ("=1000", "=1.0", .malformed, "whole number"),
            ("=1000", "=1;created=2", .malformed, "twice"), ("=1000", "=1;x=1.2345", .malformed, "decimal"),
            ("=1000", "=1;x=:A:", .malformed, "base64"), ("=1000", "=1;x=:AA=A:", .malformed, "base64"),
            ("=1000", "=1;x=?2", .malformed, "?0"), ("=1000", "=1;X", .malformed, "lower case"),
            ("=1000", "=1" + many, .malformed, "at most 64"), (#""n""#, "n", .malformed, "quoted string"),
            (#""n""#, #""""#, .malformed, "quoted string"), (#""n""#, #""\n""#, .malformed, "rest of a string"),
            (#""n""#, "\"\(String(repeating: "n", count: 257))\"", .malformed, "256"),
            (#""n""#, "\"\(String(repeating: "n", count: 8192))\"", .malformed, "8192 bytes"),
            (#""n""#, "\"é\"", .malformed, "Unicode"), ("sha256\"", "sha256\",", .malformed, "a key"),
            ("(", "((", .malformed, "a value"), ("(", #"("@method" "#, .malformed, "listed twice"),
            ("(", #"("@status" "#, .malformed, "not supported"), ("(", #"("a";sf "#, .malformed, "has a parameter"),
            ("(", #"("A" "#, .malformed, "lower case"), ("(", #"("a""#, .malformed, "a space"),
        ]
        for (old, new, step, reason) in edits {
            var message: Message = good
            message.headers["Signature-Input"] = good.headers["Signature-Input"]?.replacing(old, with: new)
            let failure: AttestationFailure = try #require(message.failure, "\(new)")
            #expect(failure.step == step && failure.reason.contains(reason), "\(new.prefix(40)): \(failure)")
        }
    }

    @Test func theBaseHasTheParametersInCanonicalForm() async throws {
        var message = try await Message()
        message.headers["Signature-Input"] =
            #"pinlatch=(  "@method"  "@target-uri" "content-digest" ); created=007;keyid="k";nonce="n";expires=9;"#
            + "a=?1;b=?0;c=-01.050;d=*t/1;e=:AQ:;f=-0.0"
        let expected: String =
            #"("@method" "@target-uri" "content-digest");created=7;keyid="k";nonce="n";expires=9;"#
            + "a;b=?0;c=-1.05;d=*t/1;e=:AQ==:;f=0.0"
        #expect(try message.read().baseText.hasSuffix("\n\"@signature-params\": " + expected))
        #expect(try message.read().expires == Date(timeIntervalSince1970: 9))
    }

    @Test(arguments: [
        ("pinlatch", #"proxy=("@method" "@target-uri" "content-digest");created=1;keyid="p";nonce="p""#),
        ("sig1", #"proxy=("@query-param";name="b");created=1"#),
    ])
    func anotherSignatureIsPassedOver(label: String, other: String) async throws {
        var message = try await Message()
        let own: [(name: String, value: String)] = message.headers.map {
            ($0, $1.replacing("pinlatch=", with: label + "="))
        }
        message.headers = HeaderFields([("signature-input", other), ("SIGNATURE", "proxy=:AAAA:")] + own)
        #expect(message.failure == nil)
    }

    @Test func anAssertionCanStandAsTheSignature() async throws {
        let assertion = Data(repeating: 7, count: 1024)
        var signed = Data()
        let headers: HeaderFields = try await SignatureDraft.headers(
            method: .get, url: #require(URL(string: "https://Example.com:443#f")), body: Data(), keyID: "k",
            algorithm: nil, created: Date(timeIntervalSince1970: 1000), nonce: "n"
        ) { base in
            signed = base
            return assertion
        }
        let read = try RequestSignature(
            method: "GET", targetURI: "https://example.com/", headers: Array(headers), body: Data())
        #expect(read.signature == assertion && read.base == signed && read.algorithm == nil)
        let expected: String = """
            "@method": GET
            "@target-uri": https://example.com/
            "content-digest": sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=:
            "@signature-params": ("@method" "@target-uri" "content-digest");created=1000;keyid="k";nonce="n"
            """
        #expect(read.baseText == expected)
    }

    /// RFC 9421 B.2.4 signs a response, so only its last step applies.
    @Test func theRFCsSignatureVerifies() throws {
        let spki: String =
            "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEqIVYZVLCrPZHGHjP17CTW0/+D9Lf"
            + "w0EkjqF7xB4FivAxzic30tMM4GF+hR6Dxh71Z50VGGdldkkDXZCnTNnoXQ=="
        let text: String = "wNmSUAhwb5LxtOtOpNa6W5xj067m5hFrj0XQ4fvpaCLx0NKocgPquLgyahnzDnDAUy5eCdlYUEkLIj+32oiasw=="
        let digest = try Data(#"{"message": "good dog"}"#.utf8).sha512()
        let base: String = """
            "@status": 200
            "content-type": application/json
            "content-digest": sha-512=:\(digest.base64EncodedString()):
            "content-length": 23
            "@signature-params": ("@status" "content-type" "content-digest" "content-length");\
            created=1618884473;keyid="test-key-ecc-p256"
            """
        let key = try DevicePublicKey(derRepresentation: #require(Data(base64Encoded: spki)))
        let der: Data = try P256Signature.der(fromRaw: #require(Data(base64Encoded: text)))
        #expect(key.isValidSignature(der, for: Data(base.utf8)) && !key.isValidSignature(der, for: Data()))
    }

    @Test func shortHalvesOfASignatureKeepTheirWidth() throws {
        let raw = Data(count: 31) + [1] + Data(count: 31) + [0x80]
        let der = Data([0x30, 7, 2, 1, 1, 2, 2, 0, 0x80])
        #expect(try P256Signature.der(fromRaw: raw) == der && P256Signature.raw(fromDER: der) == raw)
    }
}

/// A signed request, and the key that it is checked with.
private struct Message {
    var method: String = "POST"
    var uri: String = "https://example.com/a?b"
    var headers: HeaderFields = ["Content-Type": "text/plain"]
    var body: Data = .init("hello".utf8)
    var key: DevicePublicKey

    init() async throws {
        let signer = try await DeviceKey.generate(in: .software)
        key = signer.publicKey
        headers["Content-Digest"] = "sha-256=:\(try body.sha256().base64EncodedString()):"
        let url: URL = try #require(URL(string: "https://example.com/a?b"))
        let draft = try SignatureDraft(
            method: .post, url: url, headers: headers, covering: ["content-digest", "content-type"], keyID: "k",
            algorithm: SignatureDraft.algorithm, created: Date(timeIntervalSince1970: 1000), nonce: "n")
        draft.add(signature: try P256Signature.raw(fromDER: await signer.signature(for: draft.base)), to: &headers)
    }

    func read() throws(AttestationFailure) -> RequestSignature {
        try RequestSignature(method: method, targetURI: uri, headers: Array(headers), body: body)
    }

    var failure: AttestationFailure? {
        do { try read().checkSignature(by: key) } catch { return error }
        return nil
    }
}
