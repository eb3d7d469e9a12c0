import CPinlatchOpenSSL
import FoundationEssentials

/// One ASN.1 element, split from its neighbours by OpenSSL and not yet interpreted.
package struct DERElement {
    package let tag: Int
    package let isUniversal: Bool
    /// The whole element, header included.
    package let encoding: Data
    package let contents: Data

    package var children: [DERElement]? { Self.sequence(in: contents) }

    /// The elements that fill `der`, or nil if one is cut or has no definite length.
    package static func sequence(in der: Data) -> [DERElement]? {
        var elements: [DERElement] = []
        var rest: Data = der
        while !rest.isEmpty {
            guard let element = DERElement(firstIn: rest) else { return nil }
            elements.append(element)
            rest = rest.dropFirst(element.encoding.count)
        }
        return elements
    }

    private init?(firstIn der: Data) {
        var length: Int = 0
        var tag: Int32 = 0
        var tagClass: Int32 = 0
        let headerLength: Int? = der.withUnsafeBytes { raw in
            guard let start = raw.bindMemory(to: UInt8.self).baseAddress else { return nil }
            var cursor: UnsafePointer<UInt8>? = start
            let status: Int32 = discardingErrors { ASN1_get_object(&cursor, &length, &tag, &tagClass, raw.count) }
            // 0x80 is an error, and 0x01 an indefinite length.
            return status & 0x81 == 0 ? cursor.map { $0 - start } : nil
        }
        guard let headerLength else { return nil }
        self.tag = Int(tag)
        isUniversal = tagClass == V_ASN1_UNIVERSAL
        encoding = der.prefix(headerLength + length)
        contents = encoding.dropFirst(headerLength)
    }
}
