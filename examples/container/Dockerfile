# An environment written in TypeScript, as an image. From the repository's root:
#
#   ./run pack examples
#   docker build --tag restock --file examples/container/Dockerfile examples
FROM docker.io/library/node:24-slim
WORKDIR /app

COPY effect-grpo-*.tgz ./
RUN npm install --ignore-scripts ./effect-grpo-*.tgz && npm pkg set type=module

COPY environment.ts ./
USER node
# A published port reaches only a server that listens beyond the container's own loopback.
CMD ["node_modules/.bin/effect-grpo", "serve", "environment.ts", "--host", "0.0.0.0", "--port", "8080"]
