import FoundationEssentials
import PinlatchOpenSSL

/// A DER or PEM file that may hold a private key. No error repeats any of its contents.
struct KeyFile {
    /// The file less its PEM key blocks, whose headers a reader of certificates would take for damage.
    let withoutKeys: Data
    /// Each block from its BEGIN line to its END line, or to the end of a file that is cut.
    private let keyBlocks: [Data]

    init(_ file: Data) {
        // A DER SEQUENCE with a long length is no text. Elsewhere, dropping the zero bytes reads UTF-16 as well.
        let isDER: Bool = file.starts(with: [0x30, 0x81]) || file.starts(with: [0x30, 0x82])
        var rest: Data = isDER ? Data() : file.filter { $0 != 0 }
        var kept = Data()
        var blocks: [Data] = []
        while let opening = rest.range(ofMarker: "-----BEGIN ".utf8) {
            guard let label = rest[opening.upperBound...].prefix(32).range(ofMarker: Self.labelEnd) else {
                kept += rest[..<opening.upperBound]
                rest = rest[opening.upperBound...]
                continue
            }
            let end: Int = rest[label.upperBound...].range(ofMarker: Self.labelEnd)?.upperBound ?? rest.endIndex
            kept += rest[..<opening.lowerBound]
            blocks.append(rest[opening.lowerBound..<end])
            rest = rest[end...]
        }
        keyBlocks = blocks
        withoutKeys = blocks.isEmpty ? file : kept + rest
    }

    func key(passphrase: String?) throws(CertificateError) -> AsymmetricKey {
        guard keyBlocks.count <= 1 else {
            throw CertificateError("the key file holds \(keyBlocks.count) private keys; keep only the certificate's")
        }
        let text = String(decoding: keyBlocks.first ?? Data(), as: UTF8.self)
        guard !text.hasPrefix("-----BEGIN OPENSSH") else {
            throw CertificateError(
                "the private key is in OpenSSH's format; convert a copy with `ssh-keygen -p -m PKCS8`")
        }
        do throws(KeyReadingFailure) {
            guard let block = keyBlocks.first else { return try .reading(der: withoutKeys, passphrase: passphrase) }
            if text.contains("Proc-Type:") {
                return try .reading(encryptedPEM: Self.tidy(text), passphrase: passphrase)
            }
            guard let der = (try? PEMBlock.blocks(in: block))?.first?.der else { throw .malformed }
            return try .reading(der: der, passphrase: passphrase)
        } catch {
            throw CertificateError(advice(for: error))
        }
    }

    private func advice(for failure: KeyReadingFailure) -> String {
        switch failure {
        case .malformed where keyBlocks.isEmpty: "no private key found; give DER, or PEM with a BEGIN PRIVATE KEY line"
        case .malformed: "the private key is cut or damaged; export it again"
        case .needsPassphrase: "the private key is encrypted; make the ClientIdentity in code, with its passphrase"
        case .wrongPassphrase: "the passphrase of the private key is wrong, or the key is damaged"
        case .tooCostly: "the private key \(DerivationBudget.excess)"
        case .unsupportedCipher:
            "the private key is encrypted with an old cipher, such as DES, that OpenSSL 3 leaves out; convert it with "
                + "`openssl pkey -provider legacy -provider default -in FILE -aes256 -out new.key`"
        }
    }

    /// OpenSSL wants no indentation, and one empty line, after the headers.
    private static func tidy(_ block: String) -> String {
        block.split(whereSeparator: \.isNewline).map { String($0).trimmed }.filter { !$0.isEmpty }
            .map { $0.hasPrefix("DEK-Info:") ? $0 + "\n\n" : $0 + "\n" }.joined()
    }

    private static var labelEnd: Data { Data("PRIVATE KEY-----".utf8) }
}
