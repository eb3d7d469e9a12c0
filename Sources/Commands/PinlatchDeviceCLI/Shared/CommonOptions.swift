import Foundation
import PinlatchCommandLine
import PinlatchDeviceOpenSSL
import PinlatchFetch
import PinlatchKeys
import PinlatchSupport

extension Option {
    static let tpm: Option = .init("--tpm", value: "TCTI", help: "Use this TPM in place of \(TPMDevice.system.tcti)")
    static let ownerPassword: Option = .init(
        "--owner-password-file", value: "FILE", help: "The TPM's owner password, if it has one and no storage key")
    static let endorsementPassword: Option = .init(
        "--endorsement-password-file", value: "FILE", help: "The TPM's endorsement password, if it has one")
    static let ofATPM: [Option] = [tpm, ownerPassword]
    static let software: Option = .init("--software", help: "The key is in no TPM; whoever reads its file can copy it")
    /// Those that say how a private key's file is read.
    static let ofAKey: [Option] = [software, passphraseFile] + ofATPM
    static let passphraseFile: Option = .init(
        "--passphrase-file", value: "FILE", help: "Read the PIN or passphrase from this file")
    static let info: Option = .init("--info", value: "TEXT", help: "What the message is for; both ends give the same")
}

extension Arguments {
    /// The TPM of `--tpm`, or else the machine's.
    func device() throws -> TPMDevice {
        let tcti: String? = try value(.tpm) { tcti in
            // Given no name, tpm2-tss would try each TPM and simulator that it knows.
            guard !tcti.isEmpty else { throw CommandFailure("it is empty; write a TCTI such as device:/dev/tpmrm0") }
            return tcti
        }
        return try TPMDevice(
            tcti: tcti ?? TPMDevice.system.tcti, ownerPassword: passphrase(.ownerPassword),
            endorsementPassword: passphrase(.endorsementPassword),
            timeLimit: min(timeLimits()?.total ?? TPMDevice.system.timeLimit, .seconds(86_400)))
    }

    /// A software key is used only when it is asked for.
    func storage() throws -> KeyStorage {
        guard !has(.software) || !has(.tpm) else {
            throw CommandFailure("a key is in a TPM or in software; give \(Option.tpm) or \(Option.software), not both")
        }
        return has(.software) ? .software : .tpm(try device())
    }

    /// The contents of the option's file, less one final line end. Nil if the option was left out.
    func passphrase(_ option: Option = .passphraseFile) throws -> SecretBytes? {
        try value(option) { try SecretBytes(passphraseFile: .file($0)) }
    }

    /// The bytes of `--info`, as they were given.
    var info: Data { bytes(.info).first ?? Data() }
}

extension KeyError: StatusError {
    package var exitStatus: ExitStatus {
        switch code {
        case .wrongPIN, .lockedOut, .otherTPM, .cannotOpen: .refused
        case .noTPM, .tpm, .unavailable: .network
        default: .usage
        }
    }
}

extension SecretBytes {
    /// All of standard input. More than `limit` bytes is an error.
    static func standardInput(limit: Int) throws -> SecretBytes {
        SecretBytes(try WipedBytes.reading(descriptor: STDIN_FILENO, named: "standard input", limit: limit))
    }
}

extension ConsoleStream {
    /// Writes the bytes as they are, except to a terminal, which a stranger's control characters could drive.
    func write(content: Data) {
        guard isTerminal else { return write(content) }
        var text = TerminalText()
        write(text.escape(content))
        write(text.rest)
    }
}
