// Uses the device products with no trait turned on.

import Foundation
import PinlatchKeys

func check(_ holds: Bool, _ claim: String) {
    print(holds ? "ok:" : "FAILED:", claim)
    if !holds { exit(1) }
}

let key: DeviceKey = try await .generate(in: .software)
let sealed: Data = try await HPKE.seal(Data("hello".utf8), to: HPKE.PublicKey(key.publicKey))
check(try await HPKE.open(sealed, with: HPKE.PrivateKey(key)) == Data("hello".utf8), "a software key opens a message")

do {
    _ = try await DeviceKey.generate(in: .tpm(TPMDevice(tcti: "swtpm:path=absent.sock")))
    check(false, "a TPM key is refused")
} catch let error as KeyError {
    check(error.code == .noTPM && error.reason.contains("trait"), "a TPM key is refused, and the trait is named")
}
