import Foundation
import PinlatchKeys
import Testing

struct HPKETests {
    private static let kems: [HPKE.KEM] = [.p256, .x25519]
    private let message: Data = .init("order".utf8)

    private func newKey(_ kem: HPKE.KEM) async throws -> HPKE.PrivateKey {
        guard kem == .p256 else { return try HPKE.PrivateKey(x25519: .random(count: 32)) }
        return HPKE.PrivateKey(try await DeviceKey.generate(in: .software))
    }

    @Test(arguments: kems, [0, 1, (2 << 20) + 1])
    func aMessageOfAnySizeComesBackAndNeverLooksTheSame(kem: HPKE.KEM, size: Int) async throws {
        let key: HPKE.PrivateKey = try await newKey(kem)
        let plain = Data(repeating: 7, count: size)
        let sealed: Data = try await HPKE.seal(plain, to: key.publicKey, authenticating: plain)
        let again: Data = try await HPKE.seal(plain, to: key.publicKey, authenticating: plain)
        #expect(
            sealed.count == key.publicKey.rawRepresentation.count + size + 16 && sealed.suffix(16) != again.suffix(16))
        // A slice, whose indices don't start at zero.
        let opened: Data = try await HPKE.open((Data([0]) + sealed).dropFirst(), with: key, authenticating: plain)
        #expect(opened == plain)
    }

    @Test(arguments: kems)
    func everyChangedByteAndEveryCutIsRefused(kem: HPKE.KEM) async throws {
        let key: HPKE.PrivateKey = try await newKey(kem)
        let sealed: Data = try await HPKE.seal(message, to: key.publicKey)
        #expect(try await HPKE.open(sealed, with: key) == message)
        for bad in sealed.indices.flatMap({ [sealed.withBitFlipped(at: $0), sealed.prefix($0)] }) + [sealed + [0]] {
            await KeyError.Code.cannotOpen.expect(saying: "cut") { try await HPKE.open(bad, with: key) }
        }
    }

    @Test(arguments: kems)
    func anotherKeySenderInfoOrHeaderIsRefused(kem: HPKE.KEM) async throws {
        let (key, author): (HPKE.PrivateKey, HPKE.PrivateKey) = (try await newKey(kem), try await newKey(kem))
        let (one, two): (Data, Data) = (Data([1]), Data([2]))
        let auth: Data = try await HPKE.seal(
            message, to: key.publicKey, info: one, authenticating: two, authenticatedBy: author)
        let base: Data = try await HPKE.seal(message, to: key.publicKey, info: one, authenticating: two)
        func open(_ sealed: Data, _ key: HPKE.PrivateKey, _ info: Data, _ header: Data, _ from: HPKE.PrivateKey?)
            async throws -> Data
        {
            try await HPKE.open(sealed, with: key, info: info, authenticating: header, authenticatedBy: from?.publicKey)
        }
        #expect(try await open(auth, key, one, two, author) == message)
        #expect(try await open(base, key, one, two, nil) == message)
        let wrong: [(Data, HPKE.PrivateKey, Data, Data, HPKE.PrivateKey?)] = [
            (auth, author, one, two, author), (auth, key, two, two, author), (auth, key, one, one, author),
            (auth, key, one, two, key), (auth, key, one, two, nil), (base, key, one, two, author),
        ]
        for (sealed, key, info, header, from) in wrong {
            await KeyError.Code.cannotOpen.expect(saying: "another key, sender, info") {
                try await open(sealed, key, info, header, from)
            }
        }
    }

    @Test(arguments: kems)
    func aSeriesOpensOnlyInOrderAndOnlyOnce(kem: HPKE.KEM) async throws {
        let key: HPKE.PrivateKey = try await newKey(kem)
        var sender = try await HPKE.Sender(recipientKey: key.publicKey)
        let sealed: [Data] = [try sender.seal(Data([0])), try sender.seal(Data([1]))]
        var recipient = try await HPKE.Recipient(
            privateKey: key, encapsulatedKey: sender.encapsulatedKey)
        var results: [String] = []
        for index in [1, 0, 0, 1] {
            do { results.append("\(Array(try recipient.open(sealed[index])))") } catch {
                results.append(error.code.rawValue)
            }
        }
        #expect(results == ["cannot-open", "[0]", "cannot-open", "[1]"])
    }

    @Test(arguments: [(0, 0, "1 to 8160"), (0, -1, "1 to 8160"), (0, 8161, "1 to 8160"), (1001, 32, "1,000 bytes")])
    func anExportPastItsBoundsIsRefused(contextSize: Int, count: Int, reason: String) async throws {
        let key: HPKE.PublicKey = try await newKey(.x25519).publicKey
        func export(_ size: Int, _ count: Int) async throws -> Int {
            try await HPKE.Sender(recipientKey: key).exportSecret(context: Data(count: size), count: count).count
        }
        #expect(try await export(1000, 8160) == 8160)
        await KeyError.Code.badArgument.expect(saying: reason) { try await export(contextSize, count) }
    }

    @Test func keysOfTwoKindsAreNotMixed() async throws {
        let (p256, x25519): (HPKE.PrivateKey, HPKE.PrivateKey) = (try await newKey(.p256), try await newKey(.x25519))
        let sealed: Data = try await HPKE.seal(Data(count: 100), to: x25519.publicKey)
        await KeyError.Code.badArgument.expect(saying: "of one kind") {
            try await HPKE.seal(message, to: p256.publicKey, authenticatedBy: x25519)
        }
        await KeyError.Code.badArgument.expect(saying: "of one kind") {
            try await HPKE.open(sealed, with: x25519, authenticatedBy: p256.publicKey)
        }
        await KeyError.Code.cannotOpen.expect(saying: "another kind") { try await HPKE.open(sealed, with: p256) }
    }

    /// Zero, one, and the field's prime less one, itself and plus one. Each gives an all-zero secret (RFC 9180 §7.1.4).
    @Test(arguments: [0, 1, 0xec, 0xed, 0xee] as [UInt8])
    func aLowOrderPointIsRefusedInEveryRole(first: UInt8) async throws {
        let rest: [UInt8] = first < 2 ? Array(repeating: 0, count: 31) : Array(repeating: 0xff, count: 30) + [0x7f]
        let point = try HPKE.PublicKey(x25519: Data([first] + rest))
        let key: HPKE.PrivateKey = try await newKey(.x25519)
        let sealed: Data = try await HPKE.seal(message, to: key.publicKey)
        await KeyError.Code.badKey.expect(saying: "agree on a secret") { try await HPKE.seal(message, to: point) }
        await KeyError.Code.badKey.expect(saying: "agree on a secret") {
            try await HPKE.open(sealed, with: key, authenticatedBy: point)
        }
        await KeyError.Code.cannotOpen.expect(saying: "agree on a secret") {
            try await HPKE.open(point.rawRepresentation + sealed.dropFirst(32), with: key)
        }
    }

    @Test func onlyAnUncompressedPointOnTheCurveIsAKey() async throws {
        let good: Data = try await newKey(.p256).publicKey.rawRepresentation
        let parity: UInt8 = good[64] & 1
        let compressed = Data([2 + parity]) + good[1...32]
        let hybrid = Data([6 + parity]) + good[1...]
        let origin = Data([4]) + Data(count: 64)
        #expect(try DevicePublicKey(x963Representation: good).x963Representation == good)
        for bad in [Data(), Data([0]), Data([4]), origin, compressed, hybrid, good.withBitFlipped(at: 64), good + [0]] {
            await KeyError.Code.badKey.expect(saying: "uncompressed point") {
                try DevicePublicKey(x963Representation: bad)
            }
        }
        await KeyError.Code.badKey.expect(saying: "which has 32") { try HPKE.PublicKey(x25519: good) }
        await KeyError.Code.badKey.expect(saying: "which has 32") { try HPKE.PrivateKey(x25519: SecretBytes("")) }
    }
}
