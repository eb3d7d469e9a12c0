import FoundationEssentials
import PinlatchSupport

/// One block of a PEM file (RFC 7468).
package struct PEMBlock {
    package let label: String
    package let der: Data

    package init(label: String, der: Data) {
        self.label = label
        self.der = der
    }

    package var text: String {
        let body: String = der.base64EncodedString(options: [.lineLength64Characters, .endLineWithLineFeed])
        return "-----BEGIN \(label)-----\n\(body)\n-----END \(label)-----\n"
    }

    /// The blocks of a file, in any encoding and with any line ends or text around them. A damaged block is an error,
    /// never skipped: it may be the backup pin.
    package static func blocks(in file: Data) throws(CertificateError) -> [PEMBlock] {
        // PEM is ASCII, so dropping the zero bytes reads UTF-16 and UTF-32 in either byte order.
        var bytes: [UInt8] = Array(file)
        if bytes.contains(0) { bytes.removeAll { $0 == 0 } }
        var rest: ArraySlice<UInt8> = bytes[...]
        var blocks: [PEMBlock] = []
        while true {
            let opening: Range<Int>? = rest.range(ofMarker: begin)
            guard rest[..<(opening?.lowerBound ?? rest.endIndex)].range(ofMarker: end) == nil else {
                throw damaged(blocks.count, "has no BEGIN line")
            }
            guard let opening else { return blocks }
            rest = rest[opening.upperBound...]
            guard let labelEnd = rest.prefix(64).range(ofMarker: dashes) else {
                throw damaged(blocks.count, "has a broken BEGIN line")
            }
            let label: ArraySlice<UInt8> = rest[..<labelEnd.lowerBound]
            rest = rest[labelEnd.upperBound...]
            guard let closing = rest.range(ofMarker: end + label + dashes) else {
                throw damaged(blocks.count, "has no END line")
            }
            var body: [UInt8] = []
            body.reserveCapacity(closing.lowerBound - rest.startIndex)
            for line in rest[..<closing.lowerBound].split(whereSeparator: \.isWhiteSpace) { body += line }
            guard let der = Data(base64Encoded: Data(body)), !der.isEmpty else {
                throw damaged(blocks.count, "is not base64")
            }
            blocks.append(PEMBlock(label: String(decoding: label, as: UTF8.self), der: der))
            rest = rest[closing.upperBound...]
        }
    }

    private static func damaged(_ index: Int, _ fault: String) -> CertificateError {
        CertificateError("PEM block \(index + 1) \(fault); the file is cut or damaged, so export it again")
    }

    private static let begin: [UInt8] = Array("-----BEGIN ".utf8)
    private static let end: [UInt8] = Array("-----END ".utf8)
    private static let dashes: [UInt8] = Array("-----".utf8)
}
