import CPinlatchOpenSSL
import FoundationEssentials

/// Runs one of OpenSSL's `i2d` functions.
package func encodeDER(
    _ what: String, with encode: (UnsafeMutablePointer<UnsafeMutablePointer<UInt8>?>) -> Int32
) throws(OpenSSLError) -> Data {
    var bytes: UnsafeMutablePointer<UInt8>?
    let count: Int32 = encode(&bytes)
    defer { pinlatch_free(bytes) }
    guard let bytes, count > 0 else { throw OpenSSLError("encode \(what)") }
    return Data(bytes: bytes, count: Int(count))
}

/// Runs one of OpenSSL's `d2i` functions over the whole of `der`. Bytes left over are an error.
package func decodeDER<Pointer>(
    _ what: String, from der: Data, free: (Pointer) -> Void,
    with decode: (UnsafeMutablePointer<UnsafePointer<UInt8>?>, Int) -> Pointer?
) throws(OpenSSLError) -> Pointer {
    let (decoded, isWhole): (Pointer?, Bool) = der.withUnsafeBytes { raw in
        guard let start = raw.bindMemory(to: UInt8.self).baseAddress else { return (nil, false) }
        var cursor: UnsafePointer<UInt8>? = start
        let decoded: Pointer? = decode(&cursor, raw.count)
        return (decoded, cursor == start + raw.count)
    }
    let pointer: Pointer = try require(decoded, "read \(what)")
    guard isWhole else {
        free(pointer)
        throw OpenSSLError("read \(what): other bytes follow it")
    }
    return pointer
}

extension Data {
    /// The contents of an ASN.1 string of any type.
    package init(asn1 string: UnsafePointer<ASN1_STRING>) {
        self = ASN1_STRING_get0_data(string).map { Data(bytes: $0, count: Int(ASN1_STRING_length(string))) } ?? Data()
    }
}

extension Date {
    /// An ASN.1 time, or nil if it is absent or malformed.
    init?(asn1 time: UnsafePointer<ASN1_TIME>?) {
        var fields = tm()
        guard let time, ASN1_TIME_to_tm(time, &fields) == 1 else { return nil }
        self.init(timeIntervalSince1970: TimeInterval(timegm(&fields)))
    }
}
