import Foundation
import PinlatchKeys
import Testing

struct SoftwareKeyTests {
    @Test(arguments: [nil, "1234"])
    func aStoredKeySignsAndUnsealsAsTheFirstDid(pin text: String?) async throws {
        let pin: SecretBytes? = text.map { SecretBytes($0) }
        let first: DeviceKey = try await .generate(in: .software, pin: pin)
        let sealed: Data = try await first.seal(SecretBytes("token"))
        let again: DeviceKey = try await DeviceKey(pemRepresentation: first.pemRepresentation, in: .software, pin: pin)
        let signature: Data = try await again.signature(for: Data([1]))
        #expect(first.publicKey.isValidSignature(signature, for: Data([1])))
        #expect(!first.publicKey.isValidSignature(signature, for: Data([2])))
        #expect(try await again.unseal(sealed) == SecretBytes("token"))
    }
}
