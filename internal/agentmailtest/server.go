// Package agentmailtest is a fake AgentMail for tests.
package agentmailtest
