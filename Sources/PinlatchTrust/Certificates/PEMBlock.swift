import Foundation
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
        var rest: Data = file.contains(0) ? file.filter { $0 != 0 } : file
        var blocks: [PEMBlock] = []
        while true {
            let opening: Range<Int>? = rest.range(of: begin)
            guard rest[..<(opening?.lowerBound ?? rest.endIndex)].range(of: end) == nil else {
                throw damaged(blocks.count, "has no BEGIN line")
            }
            guard let opening else { return blocks }
            rest = rest[opening.upperBound...]
            guard let labelEnd = rest.prefix(64).range(of: dashes) else {
                throw damaged(blocks.count, "has a broken BEGIN line")
            }
            let label: Data = rest[..<labelEnd.lowerBound]
            rest = rest[labelEnd.upperBound...]
            guard let closing = rest.range(of: end + label + dashes) else {
                throw damaged(blocks.count, "has no END line")
            }
            let body: Data = rest[..<closing.lowerBound].filter { !whiteSpace.contains($0) }
            guard let der = Data(base64Encoded: body), !der.isEmpty else {
                throw damaged(blocks.count, "is not base64")
            }
            blocks.append(PEMBlock(label: String(decoding: label, as: UTF8.self), der: der))
            rest = rest[closing.upperBound...]
        }
    }

    private static func damaged(_ index: Int, _ fault: String) -> CertificateError {
        CertificateError("PEM block \(index + 1) \(fault); the file is cut or damaged, so export it again")
    }

    private static let begin: Data = Data("-----BEGIN ".utf8)
    private static let end: Data = Data("-----END ".utf8)
    private static let dashes: Data = Data("-----".utf8)
    private static let whiteSpace: [UInt8] = Array(" \t\r\n".utf8)
}
