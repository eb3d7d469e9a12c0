import Foundation
import PinlatchKeys
import PinlatchTestSupport
import PinlatchTrust
import Testing

struct SoftwareKeyTests {
    private func load(_ pem: Data, pin: String? = nil) async throws -> DeviceKey {
        try await DeviceKey(pemRepresentation: SecretBytes(pem), in: .software, pin: pin.map { SecretBytes($0) })
    }

    private func openssl(_ line: String, input: Data = Data()) async throws -> Data {
        try await Program.openssl.output(line.split(separator: " ").map(String.init), input: input)
    }

    /// The PIN is as long as one may be, and has a zero byte, at which C would end it.
    @Test(arguments: [false, true])
    func aStoredKeySignsAndUnsealsAsTheFirstDid(hasPIN: Bool) async throws {
        let pin: SecretBytes? = hasPIN ? SecretBytes("é\0" + String(repeating: "7", count: 1020)) : nil
        let first: DeviceKey = try await .generate(in: .software, pin: pin)
        let sealed: Data = try await first.seal(SecretBytes("token"))
        let again = try await DeviceKey(pemRepresentation: first.pemRepresentation, in: .software, pin: pin)
        let signature: Data = try await again.signature(for: Data([1]))
        #expect(first.publicKey.isValidSignature(signature, for: Data([1])))
        #expect(!first.publicKey.isValidSignature(signature, for: Data([2])))
        #expect(try await again.unseal(sealed) == SecretBytes("token"))
    }

    @Test(.enabled(if: Program.openssl.isUsable))
    func onlyTheRightPINLoadsAKey() async throws {
        let plain: Data = try await DeviceKey.generate(in: .software).pemRepresentation.data
        let encrypted: Data = try await openssl("pkey -aes256 -passout pass:1234", input: plain)
        #expect(try await load(encrypted, pin: "1234").publicKey == load(plain).publicKey)
        await KeyError.Code.needsPIN.expect(saying: "give its PIN") { try await load(encrypted) }
        for pin in ["1235", "1234\0x"] {
            await KeyError.Code.wrongPIN.expect(saying: "not the key's") { try await load(encrypted, pin: pin) }
        }
        await KeyError.Code.wrongPIN.expect(saying: "has no PIN") { try await load(plain, pin: "1234") }
        await KeyError.Code.badKey.expect(saying: "several PEM blocks") { try await load(encrypted + plain, pin: "0") }
        for pin in ["", String(repeating: "7", count: 1024)] {
            await KeyError.Code.badArgument.expect(saying: "1 to 1,023") { try await load(encrypted, pin: pin) }
        }
    }

    @Test(.enabled(if: Program.openssl.isUsable))
    func anX25519FileLoadsForHPKEAndNoPINEndsInAZero() async throws {
        let pem = SecretBytes(try await openssl("genpkey -algorithm X25519 -aes256 -pass pass:1"))
        let key = try await HPKE.PrivateKey(softwarePEM: pem, pin: SecretBytes("1"))
        let expected: Data = try await openssl("pkey -passin pass:1 -pubout", input: pem.data)
        #expect(Data(key.publicKey.pemRepresentation.utf8) == expected)
        for (pin, reason) in [("1\0", "zero byte"), ("\0", "zero byte"), ("", "1 to 1,023")] {
            await KeyError.Code.badArgument.expect(saying: reason) {
                try await HPKE.PrivateKey(softwarePEM: pem, pin: SecretBytes(pin))
            }
            await KeyError.Code.badArgument.expect(saying: reason) {
                try await DeviceKey.generate(in: .software, pin: SecretBytes(pin))
            }
        }
        await KeyError.Code.wrongStorage.expect(saying: "as a DeviceKey") {
            try await HPKE.PrivateKey(softwarePEM: SecretBytes("-----BEGIN TSS2 PRIVATE KEY-----"))
        }
    }

    @Test func neitherStorageStandsInForTheOther() async throws {
        let folder = try ScratchFolder()
        let absent: KeyStorage = .tpm(TPMDevice(tcti: "swtpm:path=\(folder.url.path)/none"))
        let pem: SecretBytes = try await DeviceKey.generate(in: .software).pemRepresentation
        await KeyError.Code.wrongStorage.expect(saying: "in: .software") {
            try await DeviceKey(pemRepresentation: pem, in: absent)
        }
        await KeyError.Code.wrongStorage.expect(saying: "in: .tpm") {
            try await load(Data(PEMBlock(label: "TSS2 PRIVATE KEY", der: Data([0x30, 0])).text.utf8))
        }
        await KeyError.Code.noTPM.expect(saying: "TPM") { try await DeviceKey.generate(in: absent) }
    }

    @Test func aCutOrChangedFileIsRefused() async throws {
        let pem: Data = try await DeviceKey.generate(in: .software).pemRepresentation.data
        _ = try await load(pem.dropLast())
        for count in 0..<pem.count - 1 {
            await KeyError.Code.badKey.expect(saying: "no whole private key") { try await load(pem.prefix(count)) }
        }
        // The private scalar takes the bytes from 36 to 67.
        let der: Data = try #require(try PEMBlock.blocks(in: pem).first).der.withBitFlipped(at: 50)
        await KeyError.Code.badKey.expect(saying: "two halves") {
            try await load(Data(PEMBlock(label: "PRIVATE KEY", der: der).text.utf8))
        }
        await KeyError.Code.badKey.expect(saying: "several PEM blocks") { try await load(pem + pem) }
    }

    @Test(.enabled(if: Program.openssl.isUsable))
    func ofOpenSSLsKeysOnlyP256IsADeviceKey() async throws {
        let pem: Data = try await openssl("ecparam -genkey -name prime256v1")
        let compressed: Data = try await openssl("ec -pubout -conv_form compressed", input: pem)
        #expect(
            try await load(pem).publicKey
                == DevicePublicKey(pemRepresentation: String(decoding: compressed, as: UTF8.self)))
        for line in ["ecparam -genkey -name secp256k1", "ecparam -genkey -name secp384r1", "genpkey -algorithm X25519"]
        {
            await KeyError.Code.badKey.expect(saying: "give a P-256 key") { try await load(openssl(line)) }
        }
    }

    @Test func aKeysFileIsPrivateAndReplacesNothing() async throws {
        let folder = try ScratchFolder()
        let (file, link): (URL, URL) = (folder.url.appending(path: "key"), folder.url.appending(path: "link"))
        let (first, second): (DeviceKey, DeviceKey) = (
            try await .generate(in: .software), try await .generate(in: .software)
        )
        await KeyError.Code.file.expect(saying: "can't read") { try await DeviceKey(contentsOf: file, in: .software) }
        try first.write(to: file)
        #expect(try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int == 0o600)
        try FileManager.default.createSymbolicLink(at: link, withDestinationURL: folder.url.appending(path: "none"))
        for taken in [file, link] {
            await KeyError.Code.file.expect(saying: "never overwritten") { try second.write(to: taken) }
        }
        #expect(try await DeviceKey(contentsOf: file, in: .software).publicKey == first.publicKey)
    }
}
