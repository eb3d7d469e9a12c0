import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

/// The code of docs/device-keys.md.
struct DeviceKeyExamples {
    /// Compiled but not run, since it uses the machine's own TPM.
    func makeAndLoad(file: URL, challenge: Data) async throws -> Data {
        let made = try await DeviceKey.generate()
        try made.write(to: file)

        // In a later run:
        let key = try await DeviceKey(contentsOf: file)
        let signature = try await key.signature(for: challenge)
        return signature
    }

    @Test func aSoftwareKeyRequestsACertificateAndSeals() async throws {
        let folder = try ScratchFolder()
        let pinFile: URL = try folder.write("pin", "1234\n")
        let token = SecretBytes("token")

        let key = try await DeviceKey.generate(in: .software, pin: SecretBytes(passphraseFile: pinFile))

        let request = try await key.certificateRequest(
            subject: "CN=till-7,O=Example", uris: ["spiffe://example.com/till/7"])
        let pem = request.pemRepresentation
        #expect(pem.hasPrefix("-----BEGIN CERTIFICATE REQUEST-----\n"))

        let sealed = try await key.seal(token, context: Data("refresh token".utf8))
        let again = try await key.unseal(sealed, context: Data("refresh token".utf8))
        #expect(again == token)
    }

    @Test func messagesAreSealedAndOpened() async throws {
        let deviceKey: DeviceKey = try await .generate(in: .software)
        let publicPEM: String = deviceKey.publicKey.pemRepresentation
        let order = Data("order".utf8)

        let info = Data("orders 1".utf8)
        let recipientKey = try HPKE.PublicKey(pemRepresentation: publicPEM)
        let sealed = try await HPKE.seal(order, to: recipientKey, info: info)

        // On the device:
        let opened = try await HPKE.open(sealed, with: HPKE.PrivateKey(deviceKey), info: info)
        #expect(opened == order)

        var sender = try await HPKE.Sender(recipientKey: recipientKey, info: info)
        let first = try sender.seal(order)
        let replyKey = try sender.exportSecret(context: Data("reply".utf8), count: 32)

        // On the device:
        var recipient = try await HPKE.Recipient(
            privateKey: HPKE.PrivateKey(deviceKey), info: info, encapsulatedKey: sender.encapsulatedKey)
        let message = try recipient.open(first)
        let sameKey = try recipient.exportSecret(context: Data("reply".utf8), count: 32)
        #expect(message == order && sameKey == replyKey)
    }
}
