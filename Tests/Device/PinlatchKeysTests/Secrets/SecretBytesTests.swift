import Foundation
import PinlatchDeviceOpenSSL
import PinlatchKeys
import PinlatchTestSupport
import Testing

struct SecretBytesTests {
    @Test func theBytesAreWipedWhenTheLastCopyIsDropped() {
        let memory: UnsafeMutablePointer<UInt8> = .allocate(capacity: 64)
        defer { memory.deallocate() }
        memory.initialize(repeating: 7, count: 64)
        var copies: [SecretBytes] = Array(repeating: SecretBytes(WipedBytes(borrowing: memory, count: 64)), count: 2)
        copies.removeLast()
        #expect(copies[0].data == Data(repeating: 7, count: 64))
        copies.removeLast()
        #expect(Data(bytes: memory, count: 64) == Data(count: 64))
    }

    @Test(arguments: KeyPlace.usable)
    func noDescriptionOrMirrorLeadsToASecret(place: KeyPlace) async throws {
        let secret = SecretBytes("hunter2")
        #expect(shown(secret) == shown(SecretBytes("another")))
        #expect(shown(Array(secret.data)) != shown(Array("another".utf8)))
        #expect(Mirror(reflecting: secret).children.isEmpty)
        try await place.withKey { key in
            let keys: [Any] = [key, HPKE.PrivateKey(key), try HPKE.PrivateKey(x25519: .random(count: 32))]
            for key in keys {
                #expect(Mirror(reflecting: key).children.map(\.label) == ["publicKey"])
                #expect(!shown(key).contains("PRIVATE KEY") && !shown(key).contains("WipedBytes"))
            }
        }
    }

    @Test func onlyTheSameBytesAreEqual() throws {
        #expect(SecretBytes("ab") == SecretBytes(Data([0x61, 0x62])))
        #expect(SecretBytes("ab") != SecretBytes("ac") && SecretBytes("ab") != SecretBytes("a"))
        #expect(try SecretBytes.random(count: 16) != .random(count: 16))
    }

    @Test func aFileIsReadWholeUpToOneMiB() async throws {
        let folder = try ScratchFolder()
        let most: SecretBytes = try .random(count: 1 << 20)
        #expect(try SecretBytes(contentsOf: folder.write("most", most.data)) == most)
        await KeyError.Code.file.expect(saying: "limit of 1 MiB") {
            try SecretBytes(contentsOf: folder.write("more", most.data + [0]))
        }
        await KeyError.Code.badArgument.expect(saying: "1 byte to 1 MiB") { try SecretBytes.random(count: -1) }
    }

    private func shown(_ value: Any) -> String {
        var text: String = "\(value) \(String(reflecting: value)) "
        dump(value, to: &text)
        return text
    }
}
