import CPinlatchOpenSSL
import FoundationEssentials

/// A BIO in memory, for the calls that read or write no other way.
package final class MemoryBuffer {
    package let pointer: OpaquePointer

    package init(_ contents: Data = Data()) throws(OpenSSLError) {
        pointer = try require(BIO_new(BIO_s_secmem()), "allocate a buffer")
        guard !contents.isEmpty else { return }
        var written: Int = 0
        try check(
            contents.withUnsafeBytes { BIO_write_ex(pointer, $0.baseAddress, $0.count, &written) }, "fill a buffer")
    }

    deinit { BIO_free(pointer) }

    package var data: Data {
        withExtendedLifetime(self) {
            var bytes: UnsafeMutablePointer<CChar>?
            let count: Int = pinlatch_BIO_get_mem_data(pointer, &bytes)
            return bytes.map { Data(bytes: $0, count: count) } ?? Data()
        }
    }

    var text: String { String(decoding: data, as: UTF8.self) }
}
