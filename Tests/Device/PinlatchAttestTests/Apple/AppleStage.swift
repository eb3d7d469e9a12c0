import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

/// A fake device with one key, a verifier that trusts it, and a clock that stands still.
struct AppleStage {
    static let now: Date = .init(timeIntervalSince1970: 1_800_000_000)
    static var hash: Data { Data(repeating: 0xab, count: 32) }

    let device: FakeAppleDevice
    var verifier: AppAttestVerifier
    let key: AsymmetricKey
    let publicKey: DevicePublicKey

    init(_ system: FakeAppleSystem = .iOS26) throws {
        device = try FakeAppleDevice(system: system, now: { Self.now })
        verifier = try AppAttestVerifier(appID: device.appID, environment: device.environment, roots: device.roots)
        key = try .generate(.ellipticCurve("P-256"))
        publicKey = try DevicePublicKey(key)
    }

    /// An attestation that the fake authority certifies after the change.
    func attestation(_ change: (inout AttestationDraft) throws -> Void = { _ in }) throws -> Data {
        var draft = try AttestationDraft(of: device, key: key, clientDataHash: Self.hash)
        try change(&draft)
        return try draft.certified().object
    }

    /// A receipt that is signed after the change.
    func receipt(_ change: (inout ReceiptDraft) throws -> Void = { _ in }) throws -> Data {
        var draft = try AttestationDraft(of: device, key: key, clientDataHash: Self.hash)
        draft.receipt.fields[3] = try draft.certified().leaf
        try change(&draft.receipt)
        return try draft.receipt.signed()
    }

    /// An assertion of no data, with these bytes at the end of its authenticator data.
    func assertion(counter: UInt32 = 1, appending tail: Data = Data()) throws -> Data {
        try FakeAppleDevice.assertion(
            of: device.authenticatorData(counter: counter) + tail, by: key, clientDataHash: Data().sha256())
    }

    @discardableResult
    func verify(attestation: Data) throws -> AppAttestation {
        try verifier.verifyAttestation(attestation, keyID: nil, clientDataHash: Self.hash, at: Self.now)
    }

    @discardableResult
    func verify(receipt: Data, after seconds: Double = 0) throws -> AppAttestReceipt {
        try verifier.verifyReceipt(receipt, publicKey: publicKey, at: Self.now + seconds)
    }

    @discardableResult
    func verify(assertion: Data, after counter: UInt32 = 0) throws -> UInt32 {
        try verifier.verifyAssertion(assertion, publicKey: publicKey, clientData: Data(), after: counter).counter
    }
}

/// Expects a refusal at this step, with these words in its reason.
func expectAppleRefusal<Value>(
    _ step: AttestationFailure.Step, _ words: String, in name: String = "",
    sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Value
) {
    do {
        _ = try body()
        Issue.record("\(name) was accepted, not refused at \(step)", sourceLocation: sourceLocation)
    } catch {
        let failure: AttestationFailure? = error as? AttestationFailure
        let isExpected: Bool = failure?.step == step && failure?.reason.contains(words) == true
        #expect(isExpected, "\(name): expected \(step) and \"\(words)\"; got \(error)", sourceLocation: sourceLocation)
    }
}

extension Data {
    func withLowBitFlipped(at offset: Int) -> Data {
        var copy = Data(self)
        copy[offset] ^= 1
        return copy
    }

    /// With one bit changed at the end of the first place where `part` stands.
    func withLowBitFlipped(atEndOf part: Data) throws -> Data {
        withLowBitFlipped(at: try #require(range(of: part)).upperBound - 1 - startIndex)
    }
}

extension CBOR {
    func byteString(_ key: String) throws -> Data { try #require(self[.text(key)]?.byteString) }

    var byteString: Data? { if case .bytes(let bytes) = self { bytes } else { nil } }

    /// The same map, with the value at the end of a path of keys replaced, or with nil removed.
    func replacing(_ path: [String], with value: CBOR?) -> CBOR {
        guard case .map(let entries) = self, let key = path.first.map(CBOR.text) else { return self }
        let new: CBOR? = path.count == 1 ? value : self[key]?.replacing(Array(path.dropFirst()), with: value)
        return .map(entries.filter { $0.key != key } + (new.map { [Entry(key, $0)] } ?? []))
    }
}
