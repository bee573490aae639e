/* What our ciphers are timed against. */

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <string.h>

void rustcrypto_sha256(const void *message, void *digest);
void rustcrypto_chacha20(const void *key, const void *nonce, void *data);

static inline int openssl_chacha20(const void *key, const void *nonce, void *data, int length) {
    static EVP_CIPHER_CTX *context;
    if (!context) EVP_EncryptInit(context = EVP_CIPHER_CTX_new(), EVP_chacha20(), NULL, NULL);
    uint8_t counter_and_nonce[16] = {0};
    memcpy(counter_and_nonce + 4, nonce, 12);
    return !EVP_EncryptInit_ex(context, NULL, NULL, key, counter_and_nonce) ||
           !EVP_EncryptUpdate(context, data, &length, data, length);
}
