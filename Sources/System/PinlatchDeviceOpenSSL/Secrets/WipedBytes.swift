import CPinlatchOpenSSL
import FoundationEssentials

/// Bytes that are overwritten when they are freed. `Data` and `Array` copy themselves, and leave the copies behind.
///
/// `@unchecked Sendable`: the bytes never change after the initializer.
package final class WipedBytes: ContiguousBytes, Equatable, @unchecked Sendable {
    package let count: Int
    /// Never nil, even when `count` is 0, since OpenSSL takes nil for "not given".
    let pointer: UnsafeMutablePointer<UInt8>
    private let ownsMemory: Bool

    /// `fill` gets `count` zero bytes.
    package init<Failure>(count: Int, fill: (UnsafeMutableRawBufferPointer) throws(Failure) -> Void) throws(Failure) {
        self.count = count
        ownsMemory = true
        pointer = .allocate(capacity: max(count, 1))
        pointer.initialize(repeating: 0, count: max(count, 1))
        try fill(UnsafeMutableRawBufferPointer(start: pointer, count: count))
    }

    /// Bytes in the caller's memory, which is wiped but not freed. Nothing else lets a test see the wiping.
    package init(borrowing memory: UnsafeMutablePointer<UInt8>, count: Int) {
        pointer = memory
        self.count = count
        ownsMemory = false
    }

    /// The parts, one after another.
    package convenience init(joining parts: [any ContiguousBytes]) {
        self.init(count: parts.reduce(0) { total, part in total + part.withUnsafeBytes { $0.count } }) { buffer in
            var offset: Int = 0
            for part in parts {
                part.withUnsafeBytes { bytes in
                    UnsafeMutableRawBufferPointer(rebasing: buffer[offset...]).copyMemory(from: bytes)
                    offset += bytes.count
                }
            }
        }
    }

    package convenience init(copying bytes: some ContiguousBytes) { self.init(joining: [bytes]) }

    deinit {
        OPENSSL_cleanse(pointer, count)
        if ownsMemory { pointer.deallocate() }
    }

    package static func random(count: Int) throws(OpenSSLError) -> WipedBytes {
        try WipedBytes(count: count) { buffer throws(OpenSSLError) in
            try check(RAND_priv_bytes_ex(nil, buffer.bytes, count, 0), "draw random bytes")
        }
    }

    /// A copy of those bytes of the range that exist.
    package subscript(range: Range<Int>) -> WipedBytes {
        withUnsafeBytes { WipedBytes(copying: UnsafeRawBufferPointer(rebasing: $0[range.clamped(to: 0..<count)])) }
    }

    /// A copy that is not wiped.
    package var data: Data { withUnsafeBytes { Data($0) } }

    package func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
        defer { withExtendedLifetime(self) {} }
        return try body(UnsafeRawBufferPointer(start: pointer, count: count))
    }

    /// The time taken shows only the lengths.
    package static func == (left: WipedBytes, right: WipedBytes) -> Bool {
        defer { withExtendedLifetime((left, right)) {} }
        return left.count == right.count && CRYPTO_memcmp(left.pointer, right.pointer, left.count) == 0
    }
}

extension UnsafeRawBufferPointer {
    var bytes: UnsafePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}

extension UnsafeMutableRawBufferPointer {
    var bytes: UnsafeMutablePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}
