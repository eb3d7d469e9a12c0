#if TPM
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchSupport
    import PinlatchTPM
    import PinlatchPolicy

    /// A `TSS2 PRIVATE KEY` file, as OpenSSL's tpm2 provider reads and writes it. See docs/device-keys.md.
    ///
    /// A TPM gives one answer to a damaged key and to another TPM's. So a line after the block, which other readers skip,
    /// holds the parent's name and a checksum.
    package struct TPMKeyFile: Sendable {
        package let key: WrappedKey
        package let hasPIN: Bool
        /// The name of the parent that wrapped the key, in hex. Nil in another program's file.
        package let parent: String?
        /// Where a persistent parent is. Nil for the owner hierarchy's standard primary.
        package let parentHandle: UInt32?

        package init(key: WrappedKey, hasPIN: Bool, parent: String?, parentHandle: UInt32? = nil) {
            self.parentHandle = parentHandle
            self.key = key
            self.hasPIN = hasPIN
            self.parent = parent
        }

        package init(pem: Data) throws(KeyError) {
            guard pem.count <= Self.sizeLimit else { throw Self.damaged("it is over 64 KiB") }
            let blocks: [PEMBlock] = try failing(as: .badKey) { try PEMBlock.blocks(in: pem) }
                .filter { $0.label == Self.label }
            guard blocks.count == 1 else { throw Self.damaged("it has \(blocks.count) \(Self.label) blocks, not one") }
            parent = try Self.parent(notedIn: pem, for: blocks[0].der)
            guard let outer = DERElement.sequence(in: blocks[0].der), outer.count == 1, outer[0].encoding.first == 0x30,
                var fields = outer[0].children, fields.count >= 4
            else { throw Self.damaged("its DER is broken") }
            guard fields.removeFirst().encoding == Self.loadableKey else {
                throw Self.unsupported("it is sealed data, or a key to import")
            }
            if fields[0].encoding.dropLast() == Self.emptyAuth {
                hasPIN = fields.removeFirst().encoding.last == 0
            } else {
                hasPIN = true
            }
            guard fields.count == 3 else { throw Self.unsupported("it has a policy, or other optional fields") }
            // Some programs write a persistent handle as a negative number.
            let handle: Data = fields[0].contents.drop { $0 == 0 }
            guard fields[0].encoding.first == 2, handle.count == 4, handle == Self.owner || handle.first == 0x81 else {
                throw Self.unsupported("its parent is neither the standard primary nor a persistent key")
            }
            parentHandle = handle == Self.owner ? nil : handle.reduce(0) { $0 << 8 | UInt32($1) }
            guard fields[1].encoding.first == 4, fields[2].encoding.first == 4,
                let area = try? PublicArea(encoding: fields[1].contents),
                let key = try? WrappedKey(publicArea: area, privateArea: fields[2].contents)
            else { throw Self.damaged("its TPM structures are broken") }
            self.key = key
        }

        package func pem() throws -> Data {
            // The flag is written even when false, since some readers take its absence for true.
            let der: Data = TPMEncoding.sequence(
                Self.loadableKey, Self.emptyAuth + [hasPIN ? 0 : 0xff],
                TPMEncoding.integer(parentHandle.map { withUnsafeBytes(of: $0.bigEndian) { Data($0) } } ?? Self.owner),
                TPMEncoding.octets(key.publicArea.encoding), TPMEncoding.octets(key.privateArea))
            let note: String =
                try parent.map { try Self.note(version: parentHandle == nil ? 1 : 2, parent: $0, der: der) + "\n" }
                ?? ""
            return Data((PEMBlock(label: Self.label, der: der).text + note).utf8)
        }

        static func damaged(_ fault: String) -> KeyError {
            KeyError(.badKey, "the key's file is cut or changed: \(fault); restore it from a copy")
        }

        static func unsupported(_ fault: String) -> KeyError {
            KeyError(.badKey, "this TPM key can't be used: \(fault); make one with `pinlatch-device key create`")
        }

        private static func note(version: Int, parent: String, der: Data) throws(KeyError) -> String {
            let check: Data = try failing(as: .unavailable) { try (der + Data(parent.utf8)).sha256() }
            return "\(noteTag) \(version) \(parent) \(check.hex)"
        }

        private static func parent(notedIn pem: Data, for der: Data) throws(KeyError) -> String? {
            let lines: [[Substring]] = String(decoding: pem, as: UTF8.self).split(whereSeparator: \.isNewline)
                .map { $0.split(whereSeparator: \.isWhitespace) }
            guard let words = lines.first(where: { $0.first == noteTag[...] }) else { return nil }
            let found: Int = words.dropFirst().first.flatMap { Int($0) } ?? 0
            if found > version {
                throw KeyError(.badKey, "the key's file is in version \(found) of the format; upgrade Pinlatch")
            }
            guard words.count == 4, found > 0,
                try note(version: found, parent: String(words[2]), der: der) == words.joined(separator: " ")
            else {
                throw damaged("its checksum is wrong")
            }
            return String(words[2])
        }

        private static let label: String = "TSS2 PRIVATE KEY"
        private static let noteTag: String = "Pinlatch-Key:"
        /// Only a key with a persistent parent is written as version 2.
        private static let version: Int = 2
        /// A key takes under 1 KiB. The rest is room for certificates in the same file.
        private static let sizeLimit: Int = 64 << 10
        /// The OID 2.23.133.10.1.3.
        private static let loadableKey: Data = .init([0x06, 0x06, 0x67, 0x81, 0x05, 0x0a, 0x01, 0x03])
        /// `[0] EXPLICIT BOOLEAN`, up to its value.
        private static let emptyAuth: Data = .init([0xa0, 0x03, 0x01, 0x01])
        /// `TPM_RH_OWNER`, which stands for that hierarchy's P-256 primary.
        private static let owner: Data = .init([0x40, 0x00, 0x00, 0x01])
    }

    /// The DER around what a TPM returns.
    package enum TPMEncoding {
        static func sequence(_ elements: Data...) -> Data { Data(elements.joined()).tagged(0x30) }

        static func octets(_ bytes: Data) -> Data { bytes.tagged(0x04) }

        /// From an unsigned big-endian number of any width.
        static func integer(_ number: Data) -> Data {
            let digits: Data = number.drop { $0 == 0 }
            return (Data(count: digits.first.map { $0 < 0x80 } == true ? 0 : 1) + digits).tagged(0x02)
        }

        /// ECDSA's two numbers, as X.509 and TLS want them.
        package static func signature(r: Data, s: Data) -> Data { sequence(integer(r), integer(s)) }
    }
#endif
