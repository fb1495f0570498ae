FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/bundle-client.js scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
# ssh is for the optional checks on Machines' hosts.
RUN apt-get update \
  && apt-get install -y --no-install-recommends openssh-client \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY playbooks playbooks
COPY deploy/slack-manifest.yaml deploy/
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/unstick
ENV NODE_ENV=production UNSTICK_LISTEN=0.0.0.0:9464
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 9464
ENTRYPOINT ["unstick"]
CMD ["serve"]
