import PinlatchOpenSSL

extension TPMDevice {
    /// Asks the TPM about itself. It throws `KeyError`, or `CancellationError`.
    public func status() async throws -> TPMStatus { throw Self.notBuilt }

    func generateKey(pin: WipedBytes?) throws(KeyError) -> any KeyHolder { throw Self.notBuilt }

    func key(pem: WipedBytes, pin: WipedBytes?) throws(KeyError) -> any KeyHolder { throw Self.notBuilt }

    static let notBuilt: KeyError = KeyError(
        .noTPM, "Pinlatch was built without TPM support; turn on its package trait TPM, and install libtss2-dev")
}
