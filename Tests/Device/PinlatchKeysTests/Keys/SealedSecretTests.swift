import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

struct SealedSecretTests {
    private let secret: SecretBytes = .init("token")
    private let context: Data = .init("refresh".utf8)

    @Test(arguments: KeyPlace.usable)
    func aSecretOpensOnlyWithItsKeyAndContext(place: KeyPlace) async throws {
        try await place.withKey { key in
            let sealed: Data = try await key.seal(secret, context: context)
            #expect(try await key.unseal(sealed, context: context) == secret)
            #expect(sealed.count == secret.count + 85 && sealed.range(of: secret.data) == nil)
            await KeyError.Code.cannotOpen.expect(saying: "context") { try await key.unseal(sealed) }
            await KeyError.Code.cannotOpen.expect(saying: "another key") {
                try await DeviceKey.generate(in: .software).unseal(sealed, context: context)
            }
        }
    }

    @Test func thePublicKeyAloneCannotMakeASealedSecret() async throws {
        let (key, other): (DeviceKey, DeviceKey) = (
            try await .generate(in: .software), try await .generate(in: .software)
        )
        func unsealed(from sender: DeviceKey?) async throws -> SecretBytes {
            let body: Data = try await HPKE.seal(
                secret.data, to: HPKE.PublicKey(key.publicKey), info: Data("Pinlatch sealed secret 1".utf8),
                authenticatedBy: sender.map { HPKE.PrivateKey($0) })
            return try await key.unseal(Data("PLS\u{1}".utf8) + body)
        }
        #expect(try await unsealed(from: key) == secret)
        for sender in [nil, other] {
            await KeyError.Code.cannotOpen.expect(saying: "sender") { try await unsealed(from: sender) }
        }
    }

    @Test func aChangedCutOrNewerSecretIsRefused() async throws {
        let key: DeviceKey = try await .generate(in: .software)
        var sealed: Data = try await key.seal(secret)
        #expect(try await key.unseal(sealed) == secret)
        for offset in sealed.indices where offset != 3 {
            for bad in [sealed.withBitFlipped(at: offset), sealed.prefix(offset)] {
                await KeyError.Code.cannotOpen.expect(saying: offset < 3 ? "not a sealed secret" : "cut") {
                    try await key.unseal(bad)
                }
            }
        }
        sealed[3] = 2
        await KeyError.Code.cannotOpen.expect(saying: "upgrade Pinlatch") { try await key.unseal(sealed) }
    }

    @Test func aSecretHasUpToOneMiB() async throws {
        let key: DeviceKey = try await .generate(in: .software)
        for secret in [SecretBytes(""), try .random(count: 1 << 20)] {
            #expect(try await key.unseal(key.seal(secret)) == secret)
        }
        await KeyError.Code.badArgument.expect(saying: "at most 1 MiB") {
            try await key.seal(SecretBytes(Data(count: (1 << 20) + 1)))
        }
    }

    @Test func aKeyAndASecretOfFormat1StillOpen() async throws {
        let folder: URL = Locations.package.appending(path: "Tests/Fixtures/Format1")
        let key = try await DeviceKey(
            contentsOf: folder.appending(path: "software.key"), in: .software, pin: SecretBytes("1234"))
        let sealed = try Data(contentsOf: folder.appending(path: "secret.sealed"))
        #expect(try await key.unseal(sealed, context: context) == secret)
    }
}
