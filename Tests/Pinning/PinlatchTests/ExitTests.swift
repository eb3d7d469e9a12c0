import Foundation
import PinlatchOpenSSL
import Testing

#if compiler(>=6.2)
    /// A client's thread may be in OpenSSL at any moment of the process's exit. Handlers run in reverse order, so this one
    /// runs after any that OpenSSL registers on its first use.
    @Test func opensslStillWorksWhileTheProcessExits() async {
        await #expect(processExitsWith: .exitCode(42)) {
            atexit { _exit((try? AsymmetricKey.generate(.ed25519)) == nil ? 1 : 42) }
            _ = try AsymmetricKey.generate(.ed25519)
            exit(0)
        }
    }
#endif
