import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// An attestation that is about to be certified. Nothing checks that it makes sense.
package struct AttestationDraft: Sendable {
    package var authenticatorData: Data
    package var key: AsymmetricKey
    package var issuer: FakeCertificate
    package var validity: DateInterval
    /// In the notation of x509v3_config(5). The nonce is added, unless one is here.
    package var leafExtensions: [String: String]
    /// The leaf is added as field 3, unless one is there.
    package var receipt: ReceiptDraft
    private let clientDataHash: Data

    package init(of device: FakeAppleDevice, key: AsymmetricKey, clientDataHash: Data) throws {
        let now: Date = device.now()
        guard FakeCertificate.always.contains(now) else {
            throw AttestationSetupError("the fake device's clock is not in the years 1970 to 2199; set it there")
        }
        let point: Data = try key.publicPoint()
        let coseKey: CBOR = .map([
            CBOR.Entry(.integer(1), .integer(2)), CBOR.Entry(.integer(3), .integer(-7)),
            CBOR.Entry(.integer(-1), .integer(1)), CBOR.Entry(.integer(-2), .bytes(point.dropFirst().prefix(32))),
            CBOR.Entry(.integer(-3), .bytes(point.suffix(32))),
        ])
        let credential: [Data] = [device.environment.aaguid, Data([0, 32]), try point.sha256(), coseKey.encoding]
        authenticatorData = device.authenticatorData(counter: 0, credential: Data(credential.joined()))
        self.key = key
        self.clientDataHash = clientDataHash
        issuer = device.authority.attestationIssuer
        validity = DateInterval(start: now - 86_400, duration: 3 * 86_400)
        leafExtensions = FakeCertificate.leaf
        for (oid, value) in device.system.certificateExtensions { leafExtensions[oid] = "DER:" + value.hex }
        receipt = ReceiptDraft(of: device, clientDataHash: clientDataHash, riskMetric: nil, at: now)
    }

    /// The attestation, and the DER of its leaf.
    package func certified() throws -> (object: Data, leaf: Data) {
        let nonce: Data = try (authenticatorData + clientDataHash).sha256().tagged(0x04).tagged(0xa1).tagged(0x30)
        let leaf = try FakeCertificate(
            "Fake App Attest key", key: key, issuer: issuer,
            extensions: leafExtensions.merging([CredentialCertificate.nonceOID: "DER:" + nonce.hex]) { own, _ in own },
            validity: validity)
        var receipt: ReceiptDraft = receipt
        receipt.fields[3] = receipt.fields[3] ?? leaf.der
        let statement: CBOR = .fields([
            "x5c": .array([.bytes(leaf.der), .bytes(issuer.der)]), "receipt": .bytes(try receipt.signed()),
        ])
        let object: CBOR = .fields([
            "fmt": .text("apple-appattest"), "attStmt": statement, "authData": .bytes(authenticatorData),
        ])
        return (object.encoding, leaf.der)
    }
}
