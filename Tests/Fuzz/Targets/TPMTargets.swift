#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTrust

    extension FuzzTarget {
        /// An input is tried as a file and as the DER inside one, which mutation seldom reaches through base64.
        static let tpmKey: FuzzTarget = .init(name: "tpm-key", length: 1024, words: ["pem"], seeds: tpmKeys) {
            input in
            var wasTaken: Bool = false
            for pem in [input, Data(PEMBlock(label: "TSS2 PRIVATE KEY", der: input).text.utf8)] {
                guard let file = try accepted({ try TPMKeyFile(pem: pem) }) else { continue }
                _ = try accepted { try file.checkedPublicKey() }
                let written: Data = try file.pem()
                try require(TPMKeyFile(pem: written).pem() == written, "a key that is written reads the same")
                wasTaken = true
            }
            return wasTaken
        }

        private static func tpmKeys() throws -> [Data] {
            try Seeds.files(in: "Tests/Fixtures/TPMKey1", endingIn: ".pem")
                .flatMap { try [$0] + PEMBlock.blocks(in: $0).map(\.der) }
        }
    }
#endif
