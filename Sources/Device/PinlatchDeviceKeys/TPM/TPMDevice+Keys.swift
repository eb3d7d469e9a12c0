import PinlatchDeviceOpenSSL
import PinlatchSupport

extension TPMDevice {
    /// Asks the TPM about itself. It throws `KeyError`, or `CancellationError`.
    public func status() async throws -> TPMStatus {
        #if TPM
            try await BlockingQueue().run { try transaction { try TPMStatus(asking: $0) } }
        #else
            throw Self.notBuilt
        #endif
    }

    func generateKey(pin: WipedBytes?) throws(KeyError) -> any KeyHolder {
        #if TPM
            try TPMKey(generatingIn: self, pin: pin)
        #else
            throw Self.notBuilt
        #endif
    }

    func key(pem: WipedBytes, pin: WipedBytes?) throws(KeyError) -> any KeyHolder {
        #if TPM
            try TPMKey(pem: pem, in: self, pin: pin)
        #else
            throw Self.notBuilt
        #endif
    }

    static let notBuilt: KeyError = KeyError(
        .noTPM, "Pinlatch was built without TPM support; turn on its package trait TPM, and install libtss2-dev")
}
