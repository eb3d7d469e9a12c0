import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

/// Against pyhpke. Each side gets only the other's public key.
@Suite(.enabled("pyhpke is installed") { await OutsideHPKE.isUsable() })
struct OutsideHPKETests {
    @Test(arguments: KeyPlace.usable)
    func aDeviceKeyInteroperatesBothWays(place: KeyPlace) async throws {
        try await place.withKey { key in
            let theirs: DeviceKey = try await .generate(in: .software)
            try await exchange(
                ours: HPKE.PrivateKey(key), theirs: theirs.pemRepresentation, HPKE.PublicKey(theirs.publicKey))
        }
    }

    @Test func anX25519KeyInteroperatesBothWays() async throws {
        let theirs: SecretBytes = try .random(count: 32)
        try await exchange(
            ours: HPKE.PrivateKey(x25519: .random(count: 32)), theirs: theirs, HPKE.PrivateKey(x25519: theirs).publicKey
        )
    }

    @Test func aSealedSecretIsWhatTheDocsSay() async throws {
        let key: DeviceKey = try await .generate(in: .software)
        let sealed: Data = try await key.seal(SecretBytes("token"), context: Data("use".utf8))
        let reply: [String: Data] = try await OutsideHPKE.run([
            "private": key.pemRepresentation.data, "peer": Data(key.publicKey.pemRepresentation.utf8),
            "info": Data("Pinlatch sealed secret 1".utf8), "aad": Data("use".utf8), "auth": sealed.dropFirst(4),
        ])
        #expect(sealed.prefix(4) == Data("PLS\u{1}".utf8) && reply["auth opened"] == Data("token".utf8))
    }

    private func exchange(ours: HPKE.PrivateKey, theirs: SecretBytes, _ peer: HPKE.PublicKey) async throws {
        let message: Data = try SecretBytes.random(count: 1000).data
        // Longer than OpenSSL lets HKDF's own info be.
        let info: Data = try SecretBytes.random(count: 70_000).data
        let header = Data("header".utf8)
        let base: Data = try await HPKE.seal(message, to: peer, info: info, authenticating: header)
        let auth: Data = try await HPKE.seal(
            message, to: peer, info: info, authenticating: header, authenticatedBy: ours)
        let reply: [String: Data] = try await OutsideHPKE.run([
            "private": theirs.data, "peer": Data(ours.publicKey.pemRepresentation.utf8), "info": info, "aad": header,
            "base": base, "auth": auth,
        ])
        for (mode, sender) in [("base", nil), ("auth", peer)] {
            let opened: Data = try await HPKE.open(
                #require(reply["\(mode) sealed"]), with: ours, info: info, authenticating: header,
                authenticatedBy: sender)
            #expect(reply["\(mode) opened"] == message && opened == Data(message.reversed()), "\(mode)")
        }
    }
}

private enum OutsideHPKE {
    private static let python: Program = .at(Locations.package.appending(path: ".build/venv/bin/python"))

    static func isUsable() async -> Bool {
        if Locations.isCI { return true }
        return (try? await python.output(["-c", "import pyhpke"])) != nil
    }

    /// Opens the message of each mode that is given, and seals its bytes in reverse to the peer.
    static func run(_ request: [String: Data]) async throws -> [String: Data] {
        let script: String = """
            import base64, json, sys
            from pyhpke import AEADId, CipherSuite, KDFId, KEMId, KEMKey
            given = {name: base64.b64decode(value) for name, value in json.load(sys.stdin).items()}
            if len(given["private"]) == 32:
                suite = CipherSuite.new(KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.CHACHA20_POLY1305)
                own, size = suite.kem.deserialize_private_key(given["private"]), 32
            else:
                suite = CipherSuite.new(KEMId.DHKEM_P256_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.AES256_GCM)
                own, size = KEMKey.from_pem(given["private"]), 65
            peer, info, aad, reply = KEMKey.from_pem(given["peer"]), given["info"], given["aad"], {}
            for mode in given.keys() & {"base", "auth"}:
                pks, sks = (peer, own) if mode == "auth" else (None, None)
                opened = suite.create_recipient_context(given[mode][:size], own, info, pks).open(given[mode][size:], aad)
                enc, sender = suite.create_sender_context(peer, info, sks)
                reply.update({mode + " opened": opened, mode + " sealed": enc + sender.seal(opened[::-1], aad)})
            print(json.dumps({name: base64.b64encode(value).decode() for name, value in reply.items()}))
            """
        let output: Data = try await python.output(["-c", script], input: JSONEncoder().encode(request))
        return try JSONDecoder().decode([String: Data].self, from: output)
    }
}
