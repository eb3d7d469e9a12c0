#if TPM
    import CPinlatchTSS
    import FoundationEssentials

    /// A `TPM2B`: a count, and a C array that Swift sees as a tuple.
    protocol SizedBuffer {
        associatedtype Buffer
        init()
        var size: UInt16 { get set }
        var buffer: Buffer { get set }
    }

    extension TPM2B_DIGEST: SizedBuffer {}
    extension TPM2B_ECC_PARAMETER: SizedBuffer {}

    extension SizedBuffer {
        var data: Data { withUnsafeBytes(of: buffer) { Data($0.prefix(Int(size))) } }

        /// Writes in place, so that a secret has no copy on the way.
        mutating func fill(with bytes: some ContiguousBytes) throws {
            size = try withUnsafeMutableBytes(of: &buffer) { target in
                try bytes.withUnsafeBytes { source in
                    guard source.count <= target.count else {
                        throw TPMError(.other, "\(source.count) bytes don't fit in a TPM's field of \(target.count)")
                    }
                    target.copyMemory(from: source)
                    return UInt16(source.count)
                }
            }
        }
    }

    func wipe<Value: BitwiseCopyable>(_ value: inout Value) { explicit_bzero(&value, MemoryLayout<Value>.size) }

    /// Runs one of the `Tss2_MU_…_Marshal` functions.
    func marshal<Value>(
        _ value: Value,
        with encode: (UnsafePointer<Value>?, UnsafeMutablePointer<UInt8>?, Int, UnsafeMutablePointer<Int>?) -> TSS2_RC
    ) throws -> Data {
        var bytes = [UInt8](repeating: 0, count: MemoryLayout<Value>.size)
        var count: Int = 0
        let code: TSS2_RC = withUnsafePointer(to: value) { encode($0, &bytes, MemoryLayout<Value>.size, &count) }
        try check(code, "encode a \(Value.self)")
        return Data(bytes.prefix(count))
    }

    /// Runs one of the `Tss2_MU_…_Unmarshal` functions over the whole of `data`. Bytes left over are an error.
    func unmarshal<Value>(
        _ data: Data, into empty: Value,
        with decode: (UnsafePointer<UInt8>?, Int, UnsafeMutablePointer<Int>?, UnsafeMutablePointer<Value>?) -> TSS2_RC
    ) throws -> Value {
        var value: Value = empty
        var count: Int = 0
        try check(decode([UInt8](data), data.count, &count, &value), "read a \(Value.self)")
        guard count == data.count else { throw TPMError(.other, "can't read a \(Value.self): other bytes follow it") }
        return value
    }
#endif
