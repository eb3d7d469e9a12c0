import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

/// What only an authority could get wrong, or only a new system reports, comes from a fake.
struct AppleAttestationTests {
    @Test func certifiedDataThatBreaksARuleIsRefused() throws {
        let stage = try AppleStage()
        #expect(try stage.verify(attestation: stage.attestation()).publicKey == stage.publicKey)
        let bytes: [(offset: Int, step: AttestationFailure.Step, words: String)] = [
            (0, .appID, "not of the app"), (36, .counter, "is 1, not 0"), (52, .environment, "development"),
            (55, .keyID, "not the key that Apple certified"), (163, .keyID, "not the key that Apple certified"),
            (89, .malformed, "not a P-256 key for ES256"), (53, .malformed, "cut short"),
        ]
        for (offset, step, words) in bytes {
            expectAppleRefusal(step, words, in: "byte \(offset)") {
                try stage.verify(attestation: stage.attestation { $0.authenticatorData[offset] ^= 1 })
            }
        }
    }

    @Test func aChainOfTheWrongShapeIsRefused() throws {
        let stage = try AppleStage()
        func refuses(
            _ step: AttestationFailure.Step, _ words: String, _ change: (inout AttestationDraft) throws -> Void
        ) {
            expectAppleRefusal(step, words) { try stage.verify(attestation: stage.attestation(change)) }
        }
        func issuer(_ extensions: [String: String], _ validity: DateInterval = FakeCertificate.always) throws
            -> FakeCertificate
        {
            try FakeCertificate(
                "Issuer", issuer: stage.device.authority.attestationRoot, extensions: extensions, validity: validity)
        }
        try stage.verify(attestation: stage.attestation { $0.issuer = try issuer(FakeCertificate.authority) })
        let past = DateInterval(start: AppleStage.now - 100, duration: 99)
        refuses(.chain, "issuer is valid only") { $0.issuer = try issuer(FakeCertificate.authority, past) }
        refuses(.chain, "may not sign certificates") { $0.issuer = try issuer(FakeCertificate.leaf) }
        refuses(.chain, "root did not sign") { $0.issuer = stage.device.authority.receiptIssuer }
        refuses(.chain, "leaf is an authority") { $0.leafExtensions["basicConstraints"] = "CA:TRUE" }
        refuses(.chain, "critical and unknown") { $0.leafExtensions["1.2.3.4"] = "critical,DER:0500" }
        refuses(.nonce, "other data") { $0.leafExtensions[CredentialCertificate.nonceOID] = "DER:3000" }
        refuses(.malformed, "not a sequence") { $0.leafExtensions[CredentialCertificate.nonceOID] = "DER:0500" }
        refuses(.malformed, "not a string") { $0.leafExtensions[CredentialCertificate.nonceOID] = "DER:3004a1020500" }
        refuses(.malformed, "attested key is not a P-256") { $0.key = try .generate(.ellipticCurve("P-384")) }
        refuses(.receipt, "not ATTEST") { $0.receipt.fields[6] = Data("RECEIPT".utf8) }
        refuses(.receipt, "another key") { $0.receipt.fields[3] = stage.device.authority.receiptSigner.der }
    }

    @Test func anObjectOfTheWrongShapeIsRefused() throws {
        let stage = try AppleStage()
        let map = try CBOR(stage.attestation())
        let changes: [(path: [String], value: CBOR?, words: String)] = [
            (["fmt"], .text("packed"), "apple-appattest"), (["attStmt"], nil, "apple-appattest"),
            (["authData"], .text(""), "no byte string authData"), (["authData"], .bytes(Data(count: 36)), "cut short"),
            (["attStmt", "receipt"], nil, "no byte string receipt"),
            (["attStmt", "x5c"], .array([]), "two certificates"),
            (["attStmt", "x5c"], .array([.bytes(Data()), .bytes(Data([0x30, 0]))]), "certificate"),
            (["padding"], .bytes(Data(count: 32 << 10)), "over the limit of 32768"),
        ]
        try stage.verify(attestation: map.replacing(["padding"], with: .bytes(Data(count: 24 << 10))).encoding)
        for (path, value, words) in changes {
            expectAppleRefusal(.malformed, words) {
                try stage.verify(attestation: map.replacing(path, with: value).encoding)
            }
        }
        expectAppleRefusal(.malformed, "not in base64") {
            try stage.verify(attestation: map.encoding.base64EncodedData())
        }
    }

    @Test func aMacNeedsItsAccessPolicy() throws {
        let stage = try AppleStage(.macOS27())
        #expect(try stage.verify(attestation: stage.attestation()).platform == "macosx")
        let good: Data = try #require(stage.device.system.accessPolicy)
        let weak: Data = good.withLowBitFlipped(at: good.count - 1)
        for (platform, policy) in [("macosx", weak), ("macosx", nil), (nil, weak)] as [(String?, Data?)] {
            (stage.device.system.platform, stage.device.system.accessPolicy) = (platform, policy)
            expectAppleRefusal(.accessPolicy, "Full Security") { try stage.verify(attestation: stage.attestation()) }
        }
        stage.device.system.platform = "iphoneos"
        #expect(try stage.verify(attestation: stage.attestation()).platform == "iphoneos")
    }

    @Test(arguments: [
        "com.example.app", "ABCDE12345", "ABCDE12345.", "abcde12345.com.example", "ABCDE12345.com.example ", "",
    ])
    func aMistakenAppIDIsAnErrorAtOnce(appID: String) {
        let error: AttestationSetupError? = #expect(throws: AttestationSetupError.self) {
            try AppAttestVerifier(appID: appID, environment: .production)
        }
        #expect(error?.description.contains("is not an app ID") == true)
    }
}
