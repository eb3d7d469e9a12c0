// Only keeps secrets. The script looks at what it links.

import PinlatchKeychain

let key = try await DeviceKey.generate(in: .software)
print(try await key.seal(SecretBytes("secret")).count, "bytes sealed for", KeychainConfiguration().accessGroup)
