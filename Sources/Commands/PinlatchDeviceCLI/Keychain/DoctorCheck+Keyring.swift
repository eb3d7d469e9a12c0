import PinlatchKeyring

extension DoctorCheck {
    static func kernelKeyring() -> DoctorCheck {
        let (id, title): (String, String) = ("kernel-keyring", "Kernel keyring")
        do { try KernelKeyring.probe() } catch {
            return DoctorCheck(
                id: id, title: title, result: .warning,
                detail: "refused (\(error)), so each process must unlock a keychain itself",
                advice: "Allow the system calls add_key and keyctl, and see the user's quota in /proc/key-users.")
        }
        return DoctorCheck(id: id, title: title, result: .ok, detail: "this user's processes can share an unlock")
    }
}
