// Node's own fetch knows nothing of HTTPS_PROXY. This is loaded only when there is a message to send.
export { EnvHttpProxyAgent, request } from 'undici';
