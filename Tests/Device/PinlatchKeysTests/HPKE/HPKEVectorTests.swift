import Foundation
import PinlatchDeviceOpenSSL
import PinlatchKeys
import PinlatchTestSupport
import Testing

/// The CFRG's vectors for RFC 9180.
@Suite(.enabled(if: Locations.usesCorpora))
struct HPKEVectorTests {
    @Test func everyVectorSealsOpensAndExports() async throws {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        decoder.dataDecodingStrategy = .custom { decoder in
            let digits: [Int] = try String(from: decoder).compactMap(\.hexDigitValue)
            return Data(stride(from: 1, to: digits.count, by: 2).map { UInt8(digits[$0 - 1] << 4 | digits[$0]) })
        }
        let file: URL = Locations.corpora.appending(path: "hpke/rfc9180-vectors.json")
        let vectors: [Vector] = try decoder.decode(Corpus.self, from: Data(contentsOf: file)).vectors
        #expect(vectors.count == 12)
        for vector in vectors { try await vector.check() }
    }
}

private struct Corpus: Decodable {
    let vectors: [Vector]
}

private struct Vector: Decodable {
    struct Encryption: Decodable {
        let seq: Int
        let aad: Data
        let ct: Data
        let pt: Data
    }

    struct Export: Decodable {
        let exporterContext: Data
        let exportedValue: Data
    }

    let mode: Int
    let kemId: UInt8
    let aeadId: Int
    let info: Data
    let skRm: Data
    let skEm: Data
    let skSm: Data?
    let pkRm: Data
    let enc: Data
    let encryptions: [Encryption]
    let exports: [Export]

    func check() async throws {
        let name: Comment = "mode \(mode), KEM \(kemId), AEAD \(aeadId)"
        let aeads: [Int: AEAD] = [1: .aes128GCM, 2: .aes256GCM, 3: .chaCha20Poly1305]
        let suite = HPKE.Suite(
            kem: try #require(HPKE.KEM(rawValue: kemId)), aead: try #require(aeads[aeadId]))
        let (receiver, author): (HPKE.PrivateKey, HPKE.PrivateKey?) = (try key(skRm), try skSm.map(key))
        var sender = try await HPKE.Sender(
            suite, ephemeral: key(skEm), recipientKey: receiver.publicKey, info: info, sender: author)
        var recipient = try await HPKE.Recipient(
            suite, privateKey: receiver, info: info, encapsulatedKey: enc, sender: author?.publicKey)
        let encapsulated: Data = sender.encapsulatedKey
        #expect(encapsulated == enc && receiver.publicKey.rawRepresentation == pkRm, name)
        #expect(encryptions.map(\.seq) == [0, 1, 2, 256] && exports.count == 3, name)
        for number in 0...256 {
            guard let step = encryptions.first(where: { $0.seq == number }) else {
                _ = try recipient.open(sender.seal(Data()))
                continue
            }
            let sealed: Data = try sender.seal(step.pt, authenticating: step.aad)
            let opened: Data = try recipient.open(step.ct, authenticating: step.aad)
            #expect(sealed == step.ct && opened == step.pt, name)
        }
        for export in exports {
            let (context, value): (Data, Data) = (export.exporterContext, export.exportedValue)
            let sent: Data = try sender.exportSecret(context: context, count: value.count).data
            let received: Data = try recipient.exportSecret(context: context, count: value.count).data
            #expect(sent == value && received == value, name)
        }
    }

    private func key(_ scalar: Data) throws -> HPKE.PrivateKey {
        guard kemId == HPKE.KEM.p256.rawValue else { return try HPKE.PrivateKey(x25519: SecretBytes(scalar)) }
        // An ECPrivateKey on P-256 with no public half (RFC 5915 §3).
        let head = Data([0x30, 0x31, 0x02, 0x01, 0x01, 0x04, 0x20])
        let tail = Data([0xa0, 0x0a, 0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x03, 0x01, 0x07])
        return try HPKE.PrivateKey(inMemory: AsymmetricKey(privateKeyDER: head + scalar + tail))
    }
}
