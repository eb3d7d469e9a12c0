import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

/// Where a test makes its device key.
enum KeyPlace: Sendable {
    case software
    case tpm

    /// Those that this build and this machine have.
    static var usable: [KeyPlace] {
        #if TPM
            SoftwareTPM.isUsable ? [.software, .tpm] : [.software]
        #else
            [.software]
        #endif
    }

    /// A TPM is started for the key, and lasts until `body` returns.
    func withKey(_ body: (DeviceKey) async throws -> Void) async throws {
        let tpm: SoftwareTPM? = self == .tpm ? try await SoftwareTPM() : nil
        defer { withExtendedLifetime(tpm) {} }
        try await body(.generate(in: tpm.map { .tpm(TPMDevice(tcti: $0.tcti)) } ?? .software))
    }
}

extension KeyError.Code {
    /// Expects `body` to fail with this code, and with these words in its reason.
    func expect<Value>(
        saying words: String, sourceLocation: SourceLocation = #_sourceLocation, from body: () async throws -> Value
    ) async {
        do {
            _ = try await body()
            Issue.record("nothing failed; expected \(self)", sourceLocation: sourceLocation)
        } catch {
            let isExpected: Bool = (error as? KeyError).map { $0.code == self && $0.reason.contains(words) } == true
            #expect(isExpected, "expected \(self) and \"\(words)\", got \(error)", sourceLocation: sourceLocation)
        }
    }
}

extension Data {
    /// A copy with the lowest bit of one byte changed.
    func withBitFlipped(at offset: Int) -> Data {
        var copy = Data(self)
        copy[offset] ^= 1
        return copy
    }
}
