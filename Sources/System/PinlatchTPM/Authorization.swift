#if TPM
    import PinlatchDeviceOpenSSL

    /// A PIN as a TPM takes it: at most 32 bytes, with no zero at the end (TPM 2.0 Part 1 §19.6.4).
    package struct Authorization: Sendable {
        let value: WipedBytes

        /// A longer PIN is hashed, as ESAPI does for other programs. So is one that ends in a zero: the TPM would drop
        /// that, and take a shorter PIN, or none, for the same.
        package init(pin: WipedBytes) throws {
            let fits: Bool = pin.count <= 32 && pin.withUnsafeBytes { ($0.last ?? 0) != 0 }
            let bytes: WipedBytes = fits ? pin : try pin.sha256()
            value = bytes[0..<bytes.withUnsafeBytes { ($0.lastIndex { $0 != 0 } ?? -1) + 1 }]
        }
    }
#endif
